//! Decides when a thread's futures come too quickly to time.
//!
//! Timing a future takes a few hundred nanoseconds, so on average a thread times one in each
//! [`SHORT`](crate::SHORT). After a future that goes beyond that, it sheds a run of requests.
//! The thread reads no clock during a run, so the collector cuts the run short if requests slow down.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// A thread may time this many futures at once, as when it spawns a task for each item of a batch.
const BURST: u64 = 100_000;

/// A run has fewer requests than 2 to this power. Runs are long because the first timed poll after one
/// has to log the run's counts.
const RUN_BITS: u32 = 12;

/// All zeros is a pace that has had no futures.
pub struct Pace {
    /// The ticks up to which the thread's timed futures have used their allowance.
    used_until: AtomicU64,
    /// How many requests are left of the run that is being shed.
    to_shed: AtomicU32,
}

impl Pace {
    /// Notes a future that is timed, and was made `now`. `short` is the allowance for one, in ticks.
    pub fn add_timed(&self, now: u64, short: u64) {
        let used_until = self.used_until.load(Relaxed).clamp(now, now + BURST * short) + short;
        self.used_until.store(used_until, Relaxed);
        if used_until > now + BURST * short {
            // Runs of one length could keep in step with a pattern in the requests.
            let random = now.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - RUN_BITS);
            self.to_shed.store(random as u32, Relaxed);
        }
    }

    #[inline]
    pub fn is_shedding(&self) -> bool {
        self.to_shed.load(Relaxed) != 0
    }

    /// Any thread may call this. If the run's own thread overwrites the change, the next call ends it.
    pub fn end_run(&self) {
        if self.is_shedding() {
            self.to_shed.store(0, Relaxed);
        }
    }

    /// Notes that a request of the run was shed.
    #[inline]
    pub fn add_shed(&self) {
        self.to_shed.store(self.to_shed.load(Relaxed).saturating_sub(1), Relaxed);
    }
}

#[test]
fn a_burst_and_a_steady_rate_are_timed_whole_and_a_quicker_rate_is_thinned_to_it() {
    let timed = |futures: u64, spacing: u64, short: u64| {
        let pace = Pace { used_until: AtomicU64::new(0), to_shed: AtomicU32::new(0) };
        let is_timed = |number: &u64| {
            let is_shed = pace.is_shedding();
            if is_shed {
                pace.add_shed()
            } else {
                pace.add_timed(number * spacing, short)
            }
            !is_shed
        };
        (0..futures).filter(is_timed).count() as u64
    };
    assert_eq!(timed(BURST, 1, 5000), BURST);
    assert_eq!(timed(1_000_000, 5000, 5000), 1_000_000);
    assert!(timed(1_000_000, 500, 5000).abs_diff(BURST + 100_000) < 5000);
    // With no allowance to go by, every call has to be timed.
    assert_eq!(timed(1_000_000, 1, 0), 1_000_000);
}
