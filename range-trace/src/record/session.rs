//! What one recording's threads share, and which recording is the current one.

use super::log::Log;
use super::pool::Pool;
use range_core::backend;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use std::{io, mem, process};

pub struct Session {
    /// Below the ids of its own start/end ranges, and above those of earlier sessions.
    pub id: u64,
    pub began: Instant,
    pub pool: Pool,
    /// Logs that the writer hasn't yet taken over.
    pub new_logs: Mutex<Vec<Arc<Log>>>,
    path: PathBuf,
    process: u32,
}

/// Locked only inside `backend::exclusive`, so that no forked child finds it held.
static CURRENT: Mutex<Option<Arc<Session>>> = Mutex::new(None);

/// The id of the session that takes events, or zero.
static ACTIVE: AtomicU64 = AtomicU64::new(0);

/// Nothing here is left half done by a panic.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

#[inline]
pub fn active_id() -> u64 {
    ACTIVE.load(Relaxed)
}

pub fn active() -> Option<Arc<Session>> {
    backend::exclusive(|| lock(&CURRENT).clone()).filter(|session| session.id == active_id())
}

/// In a forked child: the recording is the parent's, and the child may start its own.
pub fn disown() {
    ACTIVE.store(0, Relaxed);
    // It can be held only if a tool or a lazy option forked, and then the child must not wait.
    mem::forget(CURRENT.try_lock().map(|mut current| current.take()).ok());
}

/// The right to record, which one caller has at a time.
pub struct Claim(Arc<Session>);

impl Claim {
    pub fn new(path: &Path) -> io::Result<Self> {
        let session = Arc::new(Session {
            id: next_id(),
            pool: Pool::new(),
            began: Instant::now(),
            new_logs: Mutex::default(),
            path: path.to_owned(),
            process: process::id(),
        });
        let current =
            backend::exclusive(|| lock(&CURRENT).get_or_insert_with(|| session.clone()).clone());
        if current.id == session.id {
            return Ok(Self(session));
        }
        let (new, running) = (path.display(), current.path.display());
        let message =
            format!("cannot record to {new}: already recording to {running}; finish that first");
        Err(io::Error::new(io::ErrorKind::ResourceBusy, message))
    }

    pub fn session(&self) -> Arc<Session> {
        self.0.clone()
    }

    pub fn is_of_this_process(&self) -> bool {
        self.0.process == process::id()
    }

    pub fn activate(&self) {
        ACTIVE.store(self.0.id, Relaxed);
    }

    /// Also tells the writer to finish.
    pub fn deactivate(&self) {
        ACTIVE.store(0, Relaxed);
        self.0.pool.close();
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        drop(backend::exclusive(|| lock(&CURRENT).take()));
    }
}
