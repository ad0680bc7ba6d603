//! Paths that end in `.gz`.

use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub fn is_wanted(path: &Path) -> bool {
    has_extension(path, "gz")
}

/// The path that the file would have once unpacked.
pub fn unpacked(path: &Path) -> PathBuf {
    if is_wanted(path) { path.with_extension("") } else { path.into() }
}

/// A file of several members unpacks to their contents in a row, so it is whole after each.
pub fn member(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes)?;
    encoder.finish()
}
