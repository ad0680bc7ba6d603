//! The chunks that logs are made of, and the rule that keeps their number bounded.

use crate::lock::lock;
use crate::write::IS_WRITING;
use range_backend::support::arena;
use range_backend::support::atomic_ref::AtomicRef;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A chunk is 4 KB, which holds 127 plain ranges.
pub const WORDS: usize = 511;

/// With this many chunks unread, threads wait for the collector. The batch that it is at is as large.
const FULL: usize = 2048;
/// With this many, they wake it.
const WORTH_WAKING: usize = FULL / 4;

const PAUSE: Duration = Duration::from_millis(10);
/// After this many pauses with no progress, the collector is taken to be waiting for the waiter.
const PATIENCE: u32 = 100;

pub struct Chunk {
    /// The next of its log, or of the spare ones.
    pub next: AtomicRef<Chunk>,
    pub words: [AtomicU64; WORDS],
}

/// Things that wait in a list which is made of their own links, so that it needs no memory.
pub trait Linked: Sync + Sized + 'static {
    fn link(&self) -> &AtomicRef<Self>;
}

impl Linked for Chunk {
    fn link(&self) -> &AtomicRef<Self> {
        &self.next
    }
}

/// Nothing is done under its lock but to move a pointer.
pub struct List<T: 'static>(Mutex<Option<&'static T>>);

impl<T: Linked> List<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn push(&self, item: &'static T) {
        item.link().set(None);
        let mut first = lock(&self.0);
        item.link().set(first.replace(item));
    }

    pub fn pop(&self) -> Option<&'static T> {
        Self::unlink(&mut lock(&self.0))
    }

    /// Empties it into `items`. This and [`give`](Self::give) are for the collector, and may do nothing.
    pub fn take(&self, items: &mut Vec<&'static T>) {
        let mut first = self.lock_soon().and_then(|mut first| first.take());
        items.extend(std::iter::from_fn(|| Self::unlink(&mut first)));
    }

    /// Empties `items` into it.
    pub fn give(&self, items: &mut Vec<&'static T>) {
        if let Some(mut first) = (!items.is_empty()).then(|| self.lock_soon()).flatten() {
            items.drain(..).for_each(|item| item.link().set(first.replace(item)));
        }
    }

    fn unlink(first: &mut Option<&'static T>) -> Option<&'static T> {
        let item = (*first)?;
        *first = item.link().get();
        item.link().set(None);
        Some(item)
    }

    /// The holder may be in a signal handler that waits for the collector.
    fn lock_soon(&self) -> Option<MutexGuard<'_, Option<&'static T>>> {
        let pause = || std::thread::sleep(Duration::from_micros(100));
        (0..1000).find_map(|_| self.0.try_lock().inspect_err(|_| pause()).ok())
    }
}

pub struct Pool {
    spare: List<Chunk>,
    /// How many chunks are full and unread.
    backlog: AtomicUsize,
    /// The collector adds to it as it works.
    pub progress: AtomicU64,
    /// The `progress` at which a thread last gave up waiting, or zero.
    stuck_at: AtomicU64,
    pub has_room: Bell,
    pub has_work: Bell,
}

impl Pool {
    pub const fn new() -> Self {
        Self {
            spare: List::new(),
            backlog: AtomicUsize::new(0),
            progress: AtomicU64::new(1),
            stuck_at: AtomicU64::new(0),
            has_room: Bell::new(),
            has_work: Bell::new(),
        }
    }

    /// It never fails or waits, because the end of a range has to be written whatever happens.
    pub fn take(&self) -> &'static Chunk {
        self.spare.pop().unwrap_or_else(new_chunk)
    }

    /// Makes the chunks for a first burst. A page that marked code is the first to touch would cost
    /// it more than the ranges on it do.
    pub fn fill(&self) {
        self.spare.give(&mut Vec::from_iter((0..FULL / 2).map(|_| self.take())));
    }

    /// A chunk is ready to be read. Returns `true` if its thread should [wait](Self::wait_for_room).
    pub fn add_to_backlog(&self) -> bool {
        let backlog = self.backlog.fetch_add(1, Relaxed);
        if backlog >= WORTH_WAKING && backlog.is_multiple_of(64) {
            self.has_work.ring();
        }
        backlog >= FULL
    }

    pub fn is_full(&self) -> bool {
        self.backlog.load(Relaxed) >= FULL
    }

    pub fn needs_collector(&self) -> bool {
        self.backlog.load(Relaxed) >= WORTH_WAKING
    }

    /// Takes back chunks that have been read.
    pub fn give_back(&self, chunks: &mut Vec<&'static Chunk>) {
        let count = chunks.len();
        self.spare.give(chunks);
        if self.backlog.fetch_sub(count - chunks.len(), Relaxed) >= FULL {
            self.has_room.ring();
        }
    }

    /// Returns `false` if the collector is stuck. It may need the allocator's lock, and this thread have it.
    pub fn wait_for_room(&self) -> bool {
        let mut patience = if self.stuck_at.load(Relaxed) == 0 { PATIENCE } else { PATIENCE / 20 };
        while self.is_full() {
            let progress = self.progress.load(Relaxed);
            if patience == 0 || progress == self.stuck_at.load(Relaxed) {
                self.stuck_at.store(progress, Relaxed);
                return false;
            }
            self.has_work.ring();
            self.has_room.wait(PAUSE);
            // A slow disk or pipe is worth any wait.
            let is_alive = progress != self.progress.load(Relaxed) || IS_WRITING.load(Relaxed) > 0;
            patience = if is_alive { patience.max(PATIENCE / 20) } else { patience - 1 };
        }
        true
    }
}

fn new_chunk() -> &'static Chunk {
    arena::leak(Chunk { next: AtomicRef::empty(), words: [const { AtomicU64::new(0) }; WORDS] })
}

/// Cuts a pause short. Ringing takes no lock, so a signal handler may do it, and so it may be missed.
pub struct Bell {
    sleepers: Mutex<()>,
    bell: Condvar,
    has_rung: AtomicBool,
}

impl Bell {
    const fn new() -> Self {
        Self { sleepers: Mutex::new(()), bell: Condvar::new(), has_rung: AtomicBool::new(false) }
    }

    pub fn ring(&self) {
        self.has_rung.store(true, Relaxed);
        self.bell.notify_all();
    }

    pub fn wait(&self, most: Duration) {
        let sleepers = lock(&self.sleepers);
        if !self.has_rung.swap(false, Relaxed) {
            drop(self.bell.wait_timeout(sleepers, most).unwrap_or_else(PoisonError::into_inner));
        }
    }
}
