//! What one recording's threads share, and which recording is the current one.

use super::log::Log;
use super::pool::Pool;
use crate::lock::ForkSafe;
use range_core::backend::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{io, mem, process};

pub struct Session {
    /// Below the ids of its own start/end ranges, and above those of earlier sessions.
    pub id: u64,
    pub began: Instant,
    /// The sites that the throttle had muted already, whose marks this recording has missed.
    pub muted_before: Vec<&'static Metadata>,
    pub pool: Pool,
    /// Logs that the writer hasn't yet taken over.
    pub new_logs: Mutex<Vec<Arc<Log>>>,
    path: PathBuf,
    process: u32,
}

static CURRENT: ForkSafe<Arc<Session>> = ForkSafe::new();

/// The id of the session that takes events, or zero.
static ACTIVE: AtomicU64 = AtomicU64::new(0);

pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

#[inline]
pub fn active_id() -> u64 {
    ACTIVE.load(Relaxed)
}

pub fn active() -> Option<Arc<Session>> {
    let session = CURRENT.lock().clone();
    session.filter(|session| session.id == active_id())
}

/// In a forked child: the recording is the parent's, and the child may start its own.
pub fn disown() {
    ACTIVE.store(0, Relaxed);
    CURRENT.forked();
    mem::forget(CURRENT.lock().take());
}

/// The right to record, which one caller has at a time.
pub struct Claim(Arc<Session>);

impl Claim {
    pub fn new(path: &Path) -> io::Result<Self> {
        let session = Arc::new(Session {
            id: next_id(),
            pool: Pool::new(),
            muted_before: backend::muted_sites(),
            began: Instant::now(),
            new_logs: Mutex::default(),
            path: path.to_owned(),
            process: process::id(),
        });
        let current = CURRENT.lock().get_or_insert_with(|| session.clone()).clone();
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
        let _session = CURRENT.lock().take();
    }
}
