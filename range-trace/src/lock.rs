//! A lock that survives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic leaves none of the data in this crate half changed, so a poisoned lock is as good as
/// any.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
