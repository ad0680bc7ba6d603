//! Files, with their paths in any error.

use anyhow::{Context, Result};
use std::fs;
use std::path::Path;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Makes the file's folder too. Cargo goes by the time of a change, so a file that is right is not touched.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|found| found == contents.as_ref()) {
        return Ok(());
    }
    // Another run may be reading it.
    let partial = path.with_file_name(format!(".partial-{}", std::process::id()));
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(&partial, contents))
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Makes `path` a symbolic link to `original`, in place of any file that is there.
#[cfg(unix)]
pub fn link(original: &Path, path: &Path) -> Result<()> {
    use std::os::unix::fs::symlink;

    if symlink(original, path).is_ok() || path.read_link().is_ok_and(|found| found == original) {
        return Ok(());
    }
    // Another rustc may be reading it.
    let partial = path.with_file_name(format!(".partial-{}", std::process::id()));
    symlink(original, &partial)
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Makes `path` a copy of `original`, because a link needs a privilege here.
#[cfg(not(unix))]
pub fn link(original: &Path, path: &Path) -> Result<()> {
    write(path, read(original)?)
}
