//! A sleep that another thread can cut short.

use crate::lock::lock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// Waking takes no lock, so a signal handler may do it. The price is that a wake-up can be missed, so
/// every wait has a timeout.
#[derive(Default)]
pub struct Wakeup {
    sleepers: Mutex<()>,
    condition: Condvar,
    is_pending: AtomicBool,
}

impl Wakeup {
    pub fn wake(&self) {
        self.is_pending.store(true, Relaxed);
        self.condition.notify_all();
    }

    pub fn wait(&self, timeout: Duration) {
        let sleepers = lock(&self.sleepers);
        if !self.is_pending.swap(false, Relaxed) {
            drop(
                self.condition
                    .wait_timeout(sleepers, timeout)
                    .unwrap_or_else(PoisonError::into_inner),
            );
        }
    }
}
