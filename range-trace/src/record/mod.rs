//! Recording to a file.
//!
//! A thread appends its events to its own [`log`], in chunks that it borrows from a [`pool`] of
//! fixed size. The [`writer`] thread empties every log a few times a second, pairs the events,
//! adds them to the [`tally`] and writes the [`file`](mod@file). If the pool runs dry, threads wait
//! for the writer: nothing is dropped, and memory doesn't grow.

mod chunk;
mod event;
mod file;
mod log;
mod pool;
mod recorder;
mod session;
mod tally;
mod writer;

use crate::summary::Summary;
use file::TraceFile;
use range_core::backend::{self, Installed, ReentrancyGuard};
use session::Claim;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::{fmt, mem, process};

/// Streams every thread's ranges to the file at `path`, until the recording is finished or dropped.
///
/// The file is Chrome's Trace Event JSON, which Perfetto opens. `%p` in the path becomes the
/// process id.
///
/// ```
/// let recording = range_trace::record(std::env::temp_dir().join("trace-%p.json"))?;
/// let path = recording.path().to_owned();
/// range_core::nvtx_mark!("hello");
/// recording.finish()?;
///
/// assert!(std::fs::read_to_string(&path)?.contains("hello"));
/// # std::fs::remove_file(path)?;
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// If the file can't be written, or this process is recording already.
pub fn record(path: impl AsRef<Path>) -> io::Result<Recording> {
    let _guard = ReentrancyGuard::enter();
    let path = with_process_id(path.as_ref());
    // Only a backend that has been installed hears of a `fork`, which the claim needs.
    let installed = backend::install(&recorder::RECORDER);
    // The claim comes before the file, so that a second call doesn't empty the first one's file.
    let claim = Claim::new(&path)?;
    let file = TraceFile::create(&path).map_err(|error| cannot_write(&path, &error))?;
    let session = claim.session();
    let thread = thread::Builder::new().name("range-trace".into());
    let writer = thread.spawn(move || writer::run(&session, file))?;
    claim.activate();
    Ok(Recording { path, running: Some(Running { claim, writer, installed }) })
}

fn with_process_id(path: &Path) -> PathBuf {
    let id = process::id().to_string();
    let parts = path.iter().map(|part| match part.to_str() {
        Some(text) => text.replace("%p", &id).into(),
        None => part.to_owned(),
    });
    parts.collect()
}

fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write the trace {}: {error}", path.display()))
}

/// A recording in progress, from [`record`].
///
/// Dropping it finishes the file too, also during a panic, and prints any error to stderr.
#[must_use = "the recording ends when this is dropped"]
pub struct Recording {
    path: PathBuf,
    running: Option<Running>,
}

struct Running {
    claim: Claim,
    writer: JoinHandle<io::Result<Summary>>,
    installed: Installed,
}

impl Recording {
    /// The file's path, with `%p` replaced.
    #[must_use]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Ends the recording, completes the file, and gives the totals.
    ///
    /// Ranges that are still open, on any thread, end here in the file.
    ///
    /// # Errors
    ///
    /// If a write failed, as on a full disk. The file then holds what came before.
    pub fn finish(mut self) -> io::Result<Summary> {
        self.stop().unwrap_or_else(|| {
            let reason =
                io::Error::other("it belongs to the process that this one was forked from");
            Err(cannot_write(&self.path, &reason))
        })
    }

    /// `None` if there is nothing for this process to stop.
    fn stop(&mut self) -> Option<io::Result<Summary>> {
        let _guard = ReentrancyGuard::enter();
        let Running { claim, writer, installed } = self.running.take()?;
        drop(installed);
        if !claim.is_of_this_process() {
            // The writer thread isn't here, and may have held any of the session's locks.
            mem::forget((claim, writer));
            return None;
        }
        claim.deactivate();
        let result = writer.join().unwrap_or_else(|_| Err(io::Error::other("its thread panicked")));
        Some(result.map_err(|error| cannot_write(&self.path, &error)))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.stop() {
            _ = writeln!(io::stderr(), "range-trace: {error}");
        }
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("path", &self.path).finish_non_exhaustive()
    }
}
