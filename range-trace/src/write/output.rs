//! The bytes of a trace file, which is whole between writes however the process ends.
//!
//! A format may have an *ending*, as JSON has its bracket. Each write finishes with that, and the
//! next one overwrites it.

use super::destination::Destination;
use super::gzip;
use crate::os::files::Opened;
use crate::os::signals;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const BATCH: usize = 256 * 1024;

/// How many threads are waiting for a disk or a pipe.
pub static IS_WRITING: AtomicUsize = AtomicUsize::new(0);

pub fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write the trace {}: {error}", path.display()))
}

pub struct Output {
    pub path: PathBuf,
    opened: Opened,
    is_packed: bool,
    ending: Vec<u8>,
    /// A pipe is not, and gets its ending only at the finish.
    is_seekable: bool,
    /// The file's length without the ending.
    written: u64,
    /// Whole events, which are yet to be written.
    pub batch: Vec<u8>,
    /// After the first failure nothing more is written, and the program runs on.
    pub status: io::Result<()>,
}

impl Output {
    pub fn create(
        path: &Path,
        destination: Destination,
        ending: &'static [u8],
    ) -> io::Result<Self> {
        let (mut opened, path) =
            destination.create(path).map_err(|error| cannot_write(path, &error))?;
        let is_seekable = opened.file()?.stream_position().is_ok();
        let is_packed = gzip::is_wanted(&path);
        let ending =
            if is_packed && !ending.is_empty() { gzip::member(ending)? } else { ending.into() };
        Ok(Self {
            path,
            opened,
            is_packed,
            ending,
            is_seekable,
            written: 0,
            batch: Vec::new(),
            status: Ok(()),
        })
    }

    /// How long the file will be once the batch is written, without the ending. A packed file will be shorter.
    #[inline]
    pub fn length(&self) -> u64 {
        self.written + self.batch.len() as u64
    }

    #[inline]
    pub fn flush_if_full(&mut self) {
        if self.batch.len() >= BATCH {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.status.is_ok() && !self.batch.is_empty() {
            IS_WRITING.fetch_add(1, Relaxed);
            self.status = signals::without_size_signal(|| {
                self.write_batch().inspect_err(|_| _ = self.undo_partial_write())
            });
            IS_WRITING.fetch_sub(1, Relaxed);
        }
        self.batch.clear();
    }

    pub fn close(mut self) -> io::Result<()> {
        self.flush();
        if self.status.is_ok() && (!self.is_seekable || self.written == 0) {
            self.status =
                signals::without_size_signal(|| self.opened.file()?.write_all(&self.ending));
        }
        self.status.map_err(|error| cannot_write(&self.path, &error))
    }

    fn write_batch(&mut self) -> io::Result<()> {
        if self.is_packed {
            self.batch = gzip::member(&self.batch)?;
        }
        let end = self.length();
        let mut file = self.opened.file()?;
        if self.is_seekable {
            self.batch.extend(&self.ending);
            file.seek(SeekFrom::Start(self.written))?;
        }
        file.write_all(&self.batch)?;
        self.written = end;
        Ok(())
    }

    /// The old ending's bytes are the file's already, so even a full disk has room for it.
    fn undo_partial_write(&mut self) -> io::Result<()> {
        let mut file = self.opened.file()?;
        file.set_len(self.written + self.ending.len() as u64)?;
        file.seek(SeekFrom::Start(self.written))?;
        file.write_all(&self.ending)
    }
}
