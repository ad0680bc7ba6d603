//! The trace file: a JSON array with one event on each line.
//!
//! Each write ends with the closing bracket, and the next one overwrites it. So the file is whole
//! between writes, however the process ends. A kill can stop a write at a page boundary, and no
//! event that fits in a page lies across one. Such a file lacks only the bracket, which the format
//! makes optional.

use super::log::Log;
use serde::Serialize;
use serde_json::json;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

const CLOSE: &[u8] = b"\n]\n";
const PAGE: u64 = 4096;
const BATCH: usize = 256 * 1024;

pub struct TraceFile {
    pub process: u32,
    file: File,
    /// A pipe is not, and gets its bracket only at the finish.
    is_seekable: bool,
    /// The file's length without the bracket.
    written: u64,
    batch: Vec<u8>,
    /// After the first failure nothing more is written, and the program runs on.
    status: io::Result<()>,
}

impl TraceFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let (mut file, process) = (File::create(path)?, std::process::id());
        let program = std::env::current_exe().unwrap_or_default();
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let mut batch = b"[\n".to_vec();
        let first = json!({ "ph": "M", "name": "process_name", "pid": process, "tid": 0, "args": { "name": name } });
        serde_json::to_writer(&mut batch, &first)?;
        let is_seekable = file.stream_position().is_ok();
        let mut trace = Self { process, file, is_seekable, written: 0, batch, status: Ok(()) };
        trace.write_batch()?;
        Ok(trace)
    }

    pub fn name_thread(&mut self, Log { thread, name, .. }: &Log) {
        if let Some(name) = name {
            let process = self.process;
            self.add(&json!({ "ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": { "name": name } }));
        }
    }

    pub fn add(&mut self, event: &impl Serialize) {
        if self.status.is_err() {
            return;
        }
        let start = self.batch.len();
        self.batch.extend(b",\n");
        self.status = serde_json::to_writer(&mut self.batch, event).map_err(io::Error::from);

        let room = (PAGE - (self.written + start as u64) % PAGE) as usize;
        if self.batch.len() - start > room {
            self.batch.splice(start..start, std::iter::repeat_n(b' ', room));
        }
        if self.batch.len() >= BATCH {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.status.is_ok() && !self.batch.is_empty() {
            self.status = self.write_batch();
            if self.status.is_err() {
                _ = self.undo_partial_write();
            }
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.status.and_then(|()| self.file.write_all(CLOSE))
    }

    fn write_batch(&mut self) -> io::Result<()> {
        let end = self.written + self.batch.len() as u64;
        if self.is_seekable {
            self.batch.extend(CLOSE);
        }
        self.file.write_all(&self.batch)?;
        if self.is_seekable {
            self.file.seek(SeekFrom::Start(end))?;
        }
        self.written = end;
        self.batch.clear();
        Ok(())
    }

    /// The old bracket's bytes are the file's already, so even a full disk has room for it.
    fn undo_partial_write(&mut self) -> io::Result<()> {
        self.file.set_len(self.written + CLOSE.len() as u64)?;
        self.file.seek(SeekFrom::Start(self.written))?;
        self.file.write_all(CLOSE)
    }
}
