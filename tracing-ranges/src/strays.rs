//! Exits that the thread of their entry has to hear of, because only that thread can end the entry's range.
//!
//! A span may exit on another thread, as when its guard is held across an `.await`. And once a layer has been
//! reloaded, it hears of no exits at all.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Tells a span from all others that are open: the number of its layer, and its id.
pub type SpanKey = (usize, u64);

/// What has ended without its thread's knowledge.
#[derive(Clone, Copy, PartialEq)]
pub enum Stray {
    /// One entry of this span, on any thread.
    Entry(SpanKey),
    /// Every entry that the layer with this number has seen.
    Layer(usize),
}

/// No thread claims the exit of an entry that had no range, so the list has to forget its oldest.
const MOST_KEPT: usize = 4096;

/// The strays that no thread has claimed, each after its serial number.
static STRAYS: Mutex<VecDeque<(u64, Stray)>> = Mutex::new(VecDeque::new());

/// The serial number of the latest stray. It is written under the lock.
static LATEST: AtomicU64 = AtomicU64::new(0);

fn lock() -> MutexGuard<'static, VecDeque<(u64, Stray)>> {
    STRAYS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn add(stray: Stray) {
    let mut strays = lock();
    if strays.len() == MOST_KEPT {
        strays.pop_front();
    }
    strays.push_back((LATEST.fetch_add(1, Relaxed) + 1, stray));
}

#[inline]
pub fn latest() -> u64 {
    LATEST.load(Relaxed)
}

/// Whether a stray with a serial number above `seen` ends an entry of this span. A stray entry is claimed only once.
pub fn claim(key: SpanKey, seen: u64) -> bool {
    let mut strays = lock();
    let first = strays.partition_point(|(serial, _)| *serial <= seen);
    let mut new = strays.range(first..).map(|(_, stray)| *stray);
    if new.clone().any(|stray| stray == Stray::Layer(key.0)) {
        return true;
    }
    let position = new.position(|stray| stray == Stray::Entry(key));
    position.and_then(|position| strays.remove(first + position)).is_some()
}
