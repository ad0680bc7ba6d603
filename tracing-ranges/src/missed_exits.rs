//! A global queue of missed exits. An exit is missed if the thread that entered the span doesn't
//! see it. That thread has to be told, because no other thread can end the entry's range.
//!
//! A span may exit on another thread, as when its guard is held across an `.await`. And a layer
//! that a reload has replaced is told of no exits at all.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Identifies a span among all open spans: the number of its layer, and its id.
pub type SpanKey = (usize, u64);

/// The entries that have ended without the knowledge of the threads that entered them.
#[derive(Clone, Copy, PartialEq)]
pub enum MissedExit {
    /// One entry of this span, on any thread.
    Entry(SpanKey),
    /// Every entry that the layer with this number has seen.
    Layer(usize),
}

/// The maximum length of the queue, beyond which the oldest exit is dropped. No thread ever claims
/// the exit of an entry that had no range, so the queue would otherwise grow without limit.
const MAX_QUEUED: usize = 4096;

/// The missed exits that no thread has claimed, oldest first, each with its serial number.
static QUEUE: Mutex<VecDeque<(u64, MissedExit)>> = Mutex::new(VecDeque::new());

/// The serial number of the latest missed exit. It is written under the queue's lock, but a thread
/// can read it without the lock to check for new exits.
static LATEST: AtomicU64 = AtomicU64::new(0);

fn lock() -> MutexGuard<'static, VecDeque<(u64, MissedExit)>> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn add(exit: MissedExit) {
    let mut queue = lock();
    if queue.len() == MAX_QUEUED {
        queue.pop_front();
    }
    queue.push_back((LATEST.fetch_add(1, Relaxed) + 1, exit));
}

#[inline]
pub fn latest() -> u64 {
    LATEST.load(Relaxed)
}

/// Whether a missed exit with a serial number above `seen` ends an entry of this span. A matching
/// [`MissedExit::Entry`] is removed from the queue, so that it ends only one entry.
pub fn claim(key: SpanKey, seen: u64) -> bool {
    let mut queue = lock();
    let first = queue.partition_point(|(serial, _)| *serial <= seen);
    let mut new = queue.range(first..).map(|(_, exit)| *exit);
    if new.clone().any(|exit| exit == MissedExit::Layer(key.0)) {
        return true;
    }
    let position = new.position(|exit| exit == MissedExit::Entry(key));
    position.and_then(|position| queue.remove(first + position)).is_some()
}
