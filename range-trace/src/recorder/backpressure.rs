//! How a thread waits for the collector while the probe's memory is full.

use super::wakeup::Wakeup;
use range_probe::Memory;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(10);

/// After this many pauses with no progress, a thread takes the collector to be deadlocked with it.
/// Once that has happened, a twentieth as many will do.
const MAX_PAUSES: u32 = 100;

/// How many threads are waiting for a disk or a pipe to take a trace. Such a wait is no deadlock.
pub static WRITES_IN_PROGRESS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Backpressure {
    /// The collector adds to this as it works.
    progress: AtomicU64,
    /// One more than the `progress` at which a thread last gave up waiting, or zero if none has.
    stuck_at: AtomicU64,
    has_room: Wakeup,
    /// The collector's thread sleeps on this.
    pub has_work: Wakeup,
}

impl Backpressure {
    /// The collector calls this to show that it is alive.
    pub fn note_progress(&self, has_made_room: bool) {
        self.progress.fetch_add(1, Relaxed);
        has_made_room.then(|| self.has_room.wake());
    }

    /// Waits until the memory has room. Returns `false` if the collector is stuck, as when it needs the
    /// allocator's lock and this thread holds that.
    pub fn wait(&self, memory: &Memory) -> bool {
        let limit = if self.stuck_at.load(Relaxed) == 0 { MAX_PAUSES } else { MAX_PAUSES / 20 };
        let mut pauses = 0;
        while memory.is_full() {
            let progress = self.progress.load(Relaxed);
            if pauses == limit || progress + 1 == self.stuck_at.load(Relaxed) {
                self.stuck_at.store(progress + 1, Relaxed);
                return false;
            }
            self.has_work.wake();
            self.has_room.wait(PAUSE);
            let is_alive =
                progress != self.progress.load(Relaxed) || WRITES_IN_PROGRESS.load(Relaxed) > 0;
            pauses = if is_alive { 0 } else { pauses + 1 };
        }
        true
    }
}
