//! The format that a path asks for.

use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::Write;
use std::path::Path;

/// How a trace file is to be written.
///
/// ```
/// let format = range_formats::Format::of_path("app.PFTRACE.gz".as_ref());
/// assert!(!format.is_json && format.is_compressed);
/// ```
#[derive(Clone, Copy)]
pub struct Format {
    /// Whether it is Chrome's JSON, and not Perfetto's protobuf.
    pub is_json: bool,
    /// Whether it is compressed with gzip.
    pub is_compressed: bool,
}

impl Format {
    /// Perfetto's format, not compressed.
    pub const PERFETTO: Self = Self { is_json: false, is_compressed: false };

    /// A path that ends in `.pftrace` gets Perfetto's format, and any other gets JSON. Either may
    /// have `.gz` after it.
    #[must_use]
    pub fn of_path(path: &Path) -> Self {
        let ends_in = |path: &Path, wanted| {
            path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted))
        };
        let is_compressed = ends_in(path, "gz");
        let inner = if is_compressed { &path.with_extension("") } else { path };
        Self { is_json: !ends_in(inner, "pftrace"), is_compressed }
    }

    /// The bytes that complete a file, after all that its [`Writer`](crate::Writer) has written.
    #[must_use]
    pub fn ending(self) -> Vec<u8> {
        match (self.is_json, self.is_compressed) {
            (true, true) => compress(b"\n]\n"),
            (true, false) => b"\n]\n".into(),
            (false, _) => Vec::new(),
        }
    }
}

/// One gzip member. A file of several members holds their contents in a row, so it is whole after each.
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("a vector takes any bytes")
}
