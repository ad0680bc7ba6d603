//! The probe reads a clock in *ticks*. They become wall-clock time later, in the collector.

use range_report::event::Time;
use std::sync::LazyLock;
use std::time::{Instant, SystemTime};

/// A source of ticks. The [crate documentation](crate) has an example.
#[derive(Clone, Copy)]
pub struct Clock {
    /// Reads the clock.
    pub now: fn() -> u64,
    /// The nanoseconds from the first ticks to the second, or zero if the second are earlier.
    pub nanos: fn(u64, u64) -> u64,
}

impl Clock {
    /// A clock whose ticks are nanoseconds.
    #[must_use]
    pub const fn of_nanos(now: fn() -> u64) -> Self {
        Self { now, nanos: |from, to| to.saturating_sub(from) }
    }
}

/// The quickest clock for one process.
#[cfg(feature = "fast-clock")]
pub const CLOCK: Clock = {
    static COUNTER: LazyLock<quanta::Clock> = LazyLock::new(quanta::Clock::new);
    Clock { now: || COUNTER.raw(), nanos: |from, to| COUNTER.delta_as_nanos(from, to) }
};

/// The quickest clock for one process.
#[cfg(not(feature = "fast-clock"))]
pub const CLOCK: Clock = {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    Clock::of_nanos(|| ORIGIN.elapsed().as_nanos() as u64)
};

/// Reads [`CLOCK`]. The first call may take a millisecond, to measure the clock's rate.
#[inline(always)]
pub fn now() -> u64 {
    (CLOCK.now)()
}

/// The system's clock.
pub fn wall_time() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

/// Over fewer nanoseconds than this, the error in reading two clocks would outweigh their drift.
const MIN_STEERING_PERIOD: f64 = 4e7;

/// A rate is kept as the nanoseconds in this many ticks, so that a conversion needs no floats.
const MANY_TICKS: u64 = 1 << 40;

/// Turns ticks into times along a straight line, which a collector bends now and then.
/// No time is earlier than the converter's creation.
#[derive(Clone)]
pub struct TickConverter {
    pub(crate) clock: Clock,
    began: Time,
    began_instant: Instant,
    /// The line that is in force passes through `(ticks, time)`.
    ticks: u64,
    time: Time,
    /// The nanoseconds in [`MANY_TICKS`].
    rate: i64,
    /// What the system's clock said at `ticks`.
    true_time: Time,
}

impl TickConverter {
    /// A converter for the ticks of this clock, which is set by the system's clock.
    #[must_use]
    pub fn new(clock: Clock) -> Self {
        let rate = (clock.nanos)(0, MANY_TICKS) as i64;
        let (began_instant, time, ticks) = (Instant::now(), wall_time(), (clock.now)());
        Self { clock, began: time, began_instant, ticks, time, rate, true_time: time }
    }

    /// A line on which the times are the ticks.
    #[cfg(test)]
    pub(crate) fn from_zero(clock: Clock) -> Self {
        Self { began: 0, ticks: 0, time: 0, ..Self::new(clock) }
    }

    /// The time of these ticks.
    #[inline]
    pub fn time(&self, ticks: u64) -> Time {
        let passed = i128::from(ticks.wrapping_sub(self.ticks) as i64);
        let nanos = (passed * i128::from(self.rate)) >> MANY_TICKS.ilog2();
        (self.time as i64).wrapping_add(nanos as i64).max(self.began as i64) as u64
    }

    /// The reverse of [`time`](Self::time), for a converter that no collector has had.
    pub fn ticks(&self, time: Time) -> u64 {
        let passed = u128::from(time.saturating_sub(self.time)) * u128::from(MANY_TICKS);
        self.ticks.wrapping_add((passed / self.rate.max(1) as u128) as u64)
    }

    /// Bends the line towards the system's clock, at the ticks of the last event that it converted.
    ///
    /// The counter's rate is measured over only a millisecond. Without this correction, the ranks
    /// of a job would drift apart by a good part of a second in an hour.
    pub(crate) fn steer(&mut self, ticks: u64) {
        let Clock { now, nanos } = self.clock;
        let (before, elapsed, after) = (now(), self.began_instant.elapsed(), now());
        let was_interrupted = nanos(before, after) > 2000;
        if !was_interrupted {
            let since = self.time(after).saturating_sub(self.time(ticks));
            self.steer_to(ticks, self.began + (elapsed.as_nanos() as u64).saturating_sub(since));
        }
    }

    fn steer_to(&mut self, ticks: u64, true_time: Time) {
        let (time, passed) = (self.time(ticks), true_time.saturating_sub(self.true_time) as f64);
        if passed >= MIN_STEERING_PERIOD && ticks > self.ticks {
            let behind = true_time.wrapping_sub(time) as i64 as f64;
            let aim = (passed + (behind / 4.0).clamp(-passed / 1e3, passed / 1e3))
                / (ticks - self.ticks) as f64;
            // A suspended machine stops one clock and not the other, so the rate may change only a
            // little.
            let limit = self.rate / 1000;
            self.rate =
                ((aim * MANY_TICKS as f64) as i64).clamp(self.rate - limit, self.rate + limit);
            (self.ticks, self.time, self.true_time) = (ticks, time, true_time);
        }
    }
}

#[test]
fn a_wrong_rate_leaves_no_drift_after_an_hour() {
    let rate = (0.5001 * MANY_TICKS as f64) as i64;
    let mut line = TickConverter { ticks: 0, rate, ..TickConverter::new(CLOCK) };
    for step in 1..=72_000 {
        let (ticks, before) = (step * 100_000_000, line.time(step * 100_000_000));
        line.steer_to(ticks, line.began + ticks / 2 + step % 7 * 20);
        assert_eq!(line.time(ticks), before);
        assert!(before.abs_diff(line.began + ticks / 2) < if step < 50 { 20_000 } else { 1000 });
    }
}
