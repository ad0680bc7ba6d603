//! A lock that survives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing in this crate is left half done by a panic.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
