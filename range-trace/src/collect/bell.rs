//! A pause that another thread can cut short.

use crate::lock::lock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// Cuts a pause short. Ringing takes no lock, so a signal handler may do it, and so it may be missed.
pub struct Bell {
    sleepers: Mutex<()>,
    bell: Condvar,
    has_rung: AtomicBool,
}

impl Bell {
    pub const fn new() -> Self {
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
