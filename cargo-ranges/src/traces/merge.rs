//! Puts several trace files on one timeline.

use super::input::{Inputs, Purpose, warn};
use anyhow::{Context, Result, bail};
use fs4::{FileExt, TryLockError};
use range_formats::{Format, Reader, Writer};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

pub fn merge(files: &[PathBuf], output: &Path) -> Result<()> {
    #[cfg(unix)]
    crate::signals::survive_size_limit();
    let inputs = Inputs::open(files, Purpose::Merge)?;
    let cannot_write = || format!("cannot write the trace {}", output.display());
    if files.iter().any(|file| same_file::is_same_file(file, output).unwrap_or(false)) {
        bail!("{}: it is one of the files to merge", cannot_write());
    }
    for path in inputs.without_wall_clock().filter(|_| files.len() > 1) {
        warn(format_args!(
            "{} has no wall clock, so it starts with the first file",
            path.display()
        ));
    }
    let format = Format::of_path(output);
    let write = |file: &File| {
        let mut writer = Writer::new(file, format, None);
        let reader = Reader::new(&mut writer, files.len());
        inputs.read(if format.is_json { reader.copying_foreign_events() } else { reader })?;
        writer
            .finish()
            .and_then(|mut file| file.write_all(&format.ending()))
            .with_context(cannot_write)
    };
    // A link, a pipe or a device has to stay what it is, so it is written in place.
    if fs::symlink_metadata(output).is_ok_and(|found| !found.is_file()) {
        let file = open_locked(output).with_context(cannot_write)?;
        _ = file.set_len(0);
        return write(&file);
    }
    // An input may prove damaged halfway, which must not cost the output what it had before.
    let lock =
        || output.exists().then(|| open_locked(output)).transpose().with_context(cannot_write);
    let name = output.file_name().unwrap_or_default().display();
    let folder = output.parent().unwrap_or(output);
    let partial = tempfile::Builder::new()
        .prefix(".partial-")
        .suffix(&format!("-{name}"))
        .make_in(folder, |path| File::create_new(path));
    let partial = partial.with_context(cannot_write)?;
    lock()?;
    write(partial.as_file())?;
    let _lock = lock()?;
    partial.persist(output).map(drop).with_context(cannot_write)
}

/// A recording has a lock on its file, and would go on writing to a file that had been replaced.
pub fn open_locked(path: &Path) -> Result<File> {
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    if file.metadata()?.is_file()
        && matches!(FileExt::try_lock(&file), Err(TryLockError::WouldBlock))
    {
        bail!("another recording is writing it");
    }
    Ok(file)
}
