//! Decides which paths are too short to time.
//!
//! Timing a call takes about 50 ns. The limits here keep the sum of that near a hundredth of the
//! thread's time. A path that is too short has its calls counted instead.

use crate::node::Batch;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A path is counted if its calls come closer together than this. A path whose calls last less than
/// this is also counted if it is called often, or if the timed calls of its whole thread come that
/// close together.
///
/// ```
/// assert_eq!(range_probe::SHORT.as_micros(), 5);
/// ```
pub const SHORT: Duration = Duration::from_micros(5);

/// A path is called often if its calls are less than this many times [`SHORT`] apart.
const MAX_SPACING: u64 = 20;

/// A path is reviewed after every batch of this many timed calls.
const BATCH_SIZE: u32 = 16;

/// The first calls of each site are all timed, so that a short run is whole on the timeline.
pub const FIRST_CALLS: u32 = 1000;

impl Batch {
    /// Adds a timed call that ends `now`, when its thread has timed `pushes` calls in all.
    /// `elapsed` is `None` for a call directly inside another call of its site. Returns `true` if
    /// the batch is full.
    #[inline]
    pub fn add(&self, elapsed: Option<u64>, now: u64, pushes: u64) -> bool {
        let calls = self.calls.load(Relaxed) + 1;
        self.calls.store(calls % BATCH_SIZE, Relaxed);
        if calls == 1 {
            self.since.store(now, Relaxed);
            self.pushes.store(pushes, Relaxed);
            self.outermost.store(0, Relaxed);
            self.ticks.store(0, Relaxed);
        }
        if let Some(elapsed) = elapsed {
            self.outermost.store(self.outermost.load(Relaxed) + 1, Relaxed);
            self.ticks.store(self.ticks.load(Relaxed).saturating_add(elapsed), Relaxed);
        }
        calls == BATCH_SIZE
    }

    /// Whether the calls of a full batch are too short to time. `short` is [`SHORT`] in ticks.
    pub fn is_too_short(&self, short: u64, now: u64, pushes: u64) -> bool {
        let span = now.saturating_sub(self.since.load(Relaxed));
        let apart = span / u64::from(BATCH_SIZE - 1);
        let is_short = self.ticks.load(Relaxed) < short * u64::from(self.outermost.load(Relaxed));
        let is_thread_busy = span < short * pushes.saturating_sub(self.pushes.load(Relaxed));
        apart < short || is_short && (apart < MAX_SPACING * short || is_thread_busy)
    }
}
