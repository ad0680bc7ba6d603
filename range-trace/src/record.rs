//! Recording to a file.

use crate::file::{Destination, TraceFile, cannot_write, expand};
use crate::os;
use crate::recorder::{Exclusive, Handle};
use range_core::backend::ReentrancyGuard;
use range_report::{Analysis, Summary};
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// Streams every thread's ranges to the file at `path`, until the recording is finished or dropped,
/// or the process exits.
///
/// A path that ends in `.pftrace` gets Perfetto's own format, which is smaller and faster. Any other
/// gets Chrome's Trace Event JSON. Perfetto opens both.
///
/// In the path, `%p` is the process id, `%h` the host, `%e` the program's name, `%q{VAR}` the value
/// of a variable, and `%%` a percent sign. A file at the path is replaced, unless this process recorded
/// it before an `exec`. The new trace then goes beside it, and [`Recording::path`] says where.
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
/// If the file can't be written, another process is recording to it, or an earlier call's recording
/// is still going on.
pub fn record(path: impl AsRef<Path>) -> io::Result<Recording> {
    let _guard = ReentrancyGuard::enter();
    let path = expand(path.as_ref())?;
    // This comes before the file is opened, so that a second call doesn't empty the first one's file.
    let _exclusive = Exclusive::new(&path)?;
    let file = TraceFile::create(&path, Destination::Chosen)?;
    let path = file.path.clone();
    let handle = Handle::with_file(Some(Analysis::default()), Box::new(file))?;
    Ok(Recording { path, handle, _exclusive })
}

/// A recording in progress, from [`record`].
///
/// Dropping it finishes the file too, also during a panic, and prints any error to stderr.
#[must_use = "the recording ends when this is dropped"]
pub struct Recording {
    path: PathBuf,
    handle: Handle,
    _exclusive: Exclusive,
}

impl Recording {
    /// The file's path, with `%p` and its like replaced.
    #[must_use]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The totals so far. A range that is still open counts up to now.
    ///
    /// ```
    /// let recording = range_trace::record(std::env::temp_dir().join("so-far.pftrace"))?;
    /// range_core::nvtx_block!("step", {});
    /// assert_eq!(recording.summary().get("step").unwrap().calls, 1);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[must_use]
    pub fn summary(&self) -> Summary {
        self.handle.summary()
    }

    /// Ends the recording, completes the file, and gives the totals.
    ///
    /// Ranges that are still open, on any thread, end here in the file.
    ///
    /// # Errors
    ///
    /// If a write failed, as on a full disk. The file then holds what came before.
    pub fn finish(mut self) -> io::Result<Summary> {
        let _guard = ReentrancyGuard::enter();
        let finished = self.handle.finish().unwrap_or_else(|| {
            let reason =
                io::Error::other("it belongs to the process that this one was forked from");
            Err(cannot_write(&self.path, &reason))
        });
        Ok(finished?.summary())
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _guard = ReentrancyGuard::enter();
        if let Some(Err(error)) = self.handle.finish() {
            os::warn(error);
        }
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("path", &self.path).finish_non_exhaustive()
    }
}
