//! How a thread waits for the collector while the probe's memory is full.

use super::bell::Bell;
use crate::write::IS_WRITING;
use range_probe::Memory;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(10);
/// After this many pauses with no progress, the collector is taken to be waiting for the waiter.
const PATIENCE: u32 = 100;

pub struct Room {
    /// The collector adds to it as it works.
    pub progress: AtomicU64,
    /// The `progress` at which a thread last gave up waiting, or zero.
    stuck_at: AtomicU64,
    pub has_room: Bell,
    pub has_work: Bell,
}

impl Room {
    pub const fn new() -> Self {
        Self {
            progress: AtomicU64::new(1),
            stuck_at: AtomicU64::new(0),
            has_room: Bell::new(),
            has_work: Bell::new(),
        }
    }

    /// Returns `false` if the collector is stuck. It may need the allocator's lock, and this thread have it.
    pub fn wait(&self, memory: &Memory) -> bool {
        let most = if self.stuck_at.load(Relaxed) == 0 { PATIENCE } else { PATIENCE / 20 };
        let mut patience = most;
        while memory.is_full() {
            let progress = self.progress.load(Relaxed);
            if patience == 0 || progress == self.stuck_at.load(Relaxed) {
                self.stuck_at.store(progress, Relaxed);
                return false;
            }
            self.has_work.ring();
            self.has_room.wait(PAUSE);
            // A slow disk or pipe is worth any wait.
            let is_alive = progress != self.progress.load(Relaxed) || IS_WRITING.load(Relaxed) > 0;
            patience = if is_alive { most } else { patience - 1 };
        }
        true
    }
}
