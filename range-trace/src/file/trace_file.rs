//! Writes a trace so that the file is whole between writes, however the process ends.
//!
//! A format may have an *ending*, as JSON has its closing bracket. Each write finishes with that, and
//! the next write overwrites it.

use super::destination::Destination;
use super::locked::LockedFile;
use crate::os::{self, signals};
use crate::recorder::SessionFile;
use crate::recorder::backpressure::WRITES_IN_PROGRESS;
use range_formats::{Format, Size, Writer};
use range_report::event::{Event, Sink};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

pub fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write the trace {}: {error}", path.display()))
}

/// Fills in the placeholders of a path for this process.
pub fn expand(pattern: &Path) -> io::Result<PathBuf> {
    range_formats::expand_path(pattern, &os::host_name(), &os::program_name())
        .map_err(|error| cannot_write(pattern, &error))
}

/// What the variables say of a trace's size. A program goes on despite one that is wrong.
pub fn size() -> Size {
    let (size, errors) = Size::from_variables();
    errors.iter().for_each(|error| os::warn(format_args!("ignoring {error}")));
    size
}

pub struct TraceFile {
    pub path: PathBuf,
    writer: Writer<AlwaysWhole>,
    has_announced_limit: bool,
}

impl TraceFile {
    /// The file is at `path`, or beside it if `destination` may not replace what is there.
    pub fn create(path: &Path, destination: Destination) -> io::Result<Self> {
        let (mut file, path) =
            destination.create(path).map_err(|error| cannot_write(path, &error))?;
        let (format, is_seekable) = (Format::of_path(&path), file.get()?.stream_position().is_ok());
        let output = AlwaysWhole { file, ending: format.ending(), is_seekable, length: 0 };
        let writer =
            Writer::of_size(output, format, size(), is_seekable.then_some(AlwaysWhole::clear));
        Ok(Self { path, writer, has_announced_limit: false })
    }
}

impl Sink for TraceFile {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.writer.event(event);
    }
}

impl SessionFile for TraceFile {
    fn flush(&mut self) -> bool {
        self.writer.flush();
        if self.writer.has_reached_limit()
            && !std::mem::replace(&mut self.has_announced_limit, true)
        {
            let path = self.path.display();
            os::warn(format_args!("{path} has reached NVTX_RANGE_TRACE_LIMIT, and stops here"));
        }
        self.writer.has_reached_limit()
    }

    fn has_failed(&self) -> bool {
        self.writer.has_failed()
    }

    fn newest(&mut self) -> Option<Vec<u8>> {
        self.writer.newest()
    }

    fn close(mut self: Box<Self>) -> io::Result<()> {
        self.flush();
        let closed = self.writer.finish().and_then(|mut output| match output.is_seekable {
            true => Ok(()),
            false => signals::without_size_signal(|| output.file.get()?.write_all(&output.ending)),
        });
        closed.map_err(|error| cannot_write(&self.path, &error))
    }
}

/// Takes batches of whole events, and keeps the ending after the last.
struct AlwaysWhole {
    file: LockedFile,
    ending: Vec<u8>,
    /// A pipe is not, so it gets its ending only when it is closed.
    is_seekable: bool,
    /// The length of the file without the ending.
    length: u64,
}

impl AlwaysWhole {
    fn clear(&mut self) -> io::Result<()> {
        self.length = 0;
        self.file.get()?.set_len(0)
    }

    fn append(&mut self, batch: &[u8]) -> io::Result<()> {
        let mut file = self.file.get()?;
        if !self.is_seekable {
            return file.write_all(batch);
        }
        file.seek(SeekFrom::Start(self.length))?;
        file.write_all(&[batch, &self.ending].concat())
    }

    /// The file has the bytes for the old ending already, so even a full disk has room for it.
    fn undo_partial_write(&mut self) -> io::Result<()> {
        let mut file = self.file.get()?;
        file.set_len(self.length + self.ending.len() as u64)?;
        file.seek(SeekFrom::Start(self.length))?;
        file.write_all(&self.ending)
    }
}

impl Write for AlwaysWhole {
    fn write(&mut self, batch: &[u8]) -> io::Result<usize> {
        WRITES_IN_PROGRESS.fetch_add(1, Relaxed);
        let append = || self.append(batch).inspect_err(|_| _ = self.undo_partial_write());
        let result = signals::without_size_signal(append);
        WRITES_IN_PROGRESS.fetch_sub(1, Relaxed);
        result?;
        self.length += batch.len() as u64;
        Ok(batch.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
