//! A value that one thread makes while the others wait, though not for ever.
//!
//! Making it calls a tool, which may itself be waiting for one of those threads. Or the maker may
//! have been left behind by a `fork`. So a thread that runs out of patience makes its own.

use super::atomic_ref::AtomicRef;
use super::os;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

/// Far longer than a tool takes to register a name.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Once<T: 'static> {
    is_claimed: AtomicBool,
    value: AtomicRef<T>,
}

impl<T: Sync> Once<T> {
    pub const fn new() -> Self {
        Self { is_claimed: AtomicBool::new(false), value: AtomicRef::empty() }
    }

    pub fn get(&self) -> Option<&'static T> {
        self.value.get()
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &'static T {
        self.get().unwrap_or_else(|| self.get_or_init_within(PATIENCE, make))
    }

    pub fn get_or_init_within(&self, patience: Duration, make: impl FnOnce() -> T) -> &'static T {
        if self.get().is_none() && self.is_claimed.swap(true, Relaxed) {
            os::wait_until(patience, || self.get().is_some());
        }
        self.value.get_or_insert_with(make)
    }
}

impl<T: Sync> Default for Once<T> {
    fn default() -> Self {
        Self::new()
    }
}
