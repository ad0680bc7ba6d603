//! What one recording's threads share, and which recording is the current one.

use super::log::Log;
use super::pool::Pool;
use crate::lock::lock;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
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

/// Places for the current session. A forked child may find one locked by a thread that it lacks,
/// and then moves on to the next.
static PLACES: [Mutex<Option<Arc<Session>>>; 32] = [const { Mutex::new(None) }; 32];
static PLACE: AtomicUsize = AtomicUsize::new(0);

fn current() -> &'static Mutex<Option<Arc<Session>>> {
    &PLACES[PLACE.load(Relaxed) % PLACES.len()]
}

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
    let session = lock(current()).clone();
    session.filter(|session| session.id == active_id())
}

/// In a forked child: the recording is the parent's, and the child may start its own.
pub fn disown() {
    ACTIVE.store(0, Relaxed);
    match current().try_lock() {
        Ok(mut session) => mem::forget(session.take()),
        Err(_) => _ = PLACE.fetch_add(1, Relaxed),
    }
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
        let current = lock(current()).get_or_insert_with(|| session.clone()).clone();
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
        let _session = lock(current()).take();
    }
}
