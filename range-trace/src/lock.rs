//! Locks that survive a panic or a `fork`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing in this crate is left half done by a panic.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A static `Mutex<Option<T>>` that a forked child never waits for in vain.
///
/// The child may find it locked by a thread that it lacks. It then moves on to a spare, which is empty.
pub struct ForkSafe<T> {
    mutexes: [Mutex<Option<T>>; 32],
    in_use: AtomicUsize,
}

impl<T> ForkSafe<T> {
    pub const fn new() -> Self {
        Self { mutexes: [const { Mutex::new(None) }; 32], in_use: AtomicUsize::new(0) }
    }

    fn mutex(&self) -> &Mutex<Option<T>> {
        &self.mutexes[self.in_use.load(Relaxed) % self.mutexes.len()]
    }

    pub fn lock(&self) -> MutexGuard<'_, Option<T>> {
        lock(self.mutex())
    }

    /// Call it in the child, before any other use.
    pub fn forked(&self) {
        if self.mutex().try_lock().is_err() {
            self.in_use.fetch_add(1, Relaxed);
        }
    }
}
