//! The file of `--trace` or of `record`, which is written while the program runs.

use super::merge::open_locked;
use anyhow::{Context, Result, ensure};
use range_formats::{Clear, Format, Recorded, Size, Writer, expand_path};
use range_report::event::{Event, Sink};
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

/// What the variables say of a trace's size.
pub fn size() -> Result<Size> {
    let (size, errors) = Size::from_variables();
    ensure!(errors.is_empty(), "{}", errors.join("; "));
    Ok(size)
}

pub struct Trace {
    path: PathBuf,
    writer: Writer<File>,
    /// An earlier trace stays in the file until there is an event, as the build may fail.
    has_events: bool,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the trace {}", path.display())
}

impl Trace {
    /// `program` is what `%e` in the pattern stands for.
    pub fn open(pattern: &Path, program: &str, size: Size) -> Result<Self> {
        let host = gethostname::gethostname();
        let path = &*expand_path(pattern, &host.to_string_lossy(), program)
            .with_context(|| cannot_write(pattern))?;
        let format = Format::of_path(path);
        let is_other_file = fs::metadata(path)
            .is_ok_and(|found| found.is_file() && found.len() > 0)
            && File::open(path).is_ok_and(|file| Recorded::peek(file, format).is_none());
        ensure!(
            !is_other_file,
            "{}: it is no trace of ours, so it is left alone",
            cannot_write(path)
        );
        let file = open_locked(path).with_context(|| cannot_write(path))?;
        let clear: Clear<File> = |file| file.set_len(0).and_then(|()| file.rewind());
        let clear = file.metadata()?.is_file().then_some(clear);
        Ok(Self {
            path: path.into(),
            writer: Writer::of_size(file, format, size, clear),
            has_events: false,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A whole trace of the newest events, if only those are kept.
    pub fn newest(&mut self) -> Option<Vec<u8>> {
        self.writer.newest()
    }

    pub fn flush(&mut self) {
        if self.has_events {
            self.writer.flush();
        }
    }

    pub fn finish(self) -> Result<()> {
        let Self { path, mut writer, has_events } = self;
        if !has_events {
            let is_empty =
                fs::symlink_metadata(&path).is_ok_and(|found| found.is_file() && found.len() == 0);
            is_empty.then(|| fs::remove_file(&path));
            return Ok(());
        }
        writer.flush();
        if writer.has_reached_limit() {
            eprintln!(
                "cargo-ranges: {} has reached NVTX_RANGE_TRACE_LIMIT, and stops there",
                path.display()
            );
        }
        let ending = Format::of_path(&path).ending();
        writer
            .finish()
            .and_then(|mut file| file.write_all(&ending))
            .with_context(|| cannot_write(&path))
    }
}

impl Sink for Trace {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        if !std::mem::replace(&mut self.has_events, true) {
            // A pipe has no length.
            _ = self.writer.get_ref().set_len(0);
        }
        self.writer.event(event);
    }
}
