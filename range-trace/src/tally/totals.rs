//! The sums over some ranges, in nanoseconds.

use super::frame::Lost;
use super::histogram::Histogram;
use crate::summary::Row;
use std::time::Duration;

/// One range that has ended.
#[derive(Clone, Copy, Default)]
pub struct Call {
    pub elapsed: u64,
    pub in_children: u64,
    /// Within it, at any depth.
    pub lost: Lost,
    pub payload: Option<f64>,
}

impl Call {
    #[inline]
    pub fn time(&self) -> u64 {
        self.elapsed.saturating_sub(self.lost.waited)
    }
}

#[derive(Clone, Default)]
pub struct Totals {
    pub calls: u64,
    /// Wide, because 10,000 open connections reach 2^64 ns in three weeks.
    total: u128,
    self_time: u128,
    time: u128,
    waited: u128,
    overhead: u128,
    max: u64,
    times: Histogram,
    /// The sum of the payloads, and the time of the ranges that had one.
    payload: Option<(f64, u128)>,
}

impl Totals {
    /// `is_repeat` says that the range is inside another that these totals will get.
    #[inline(always)]
    pub fn add(&mut self, call: &Call, is_repeat: bool) {
        let time = u128::from(call.time());
        self.calls += 1;
        self.total += u128::from(call.elapsed);
        self.self_time += u128::from(call.elapsed.saturating_sub(call.in_children));
        self.waited += u128::from(call.lost.waited);
        self.max = self.max.max(call.elapsed);
        self.times.add(call.elapsed);
        if !is_repeat {
            self.time += time;
            self.overhead += u128::from(call.lost.overhead);
        }
        self.add_payload(call.payload.map(|payload| (payload, time)));
    }

    /// Adds a range of which these totals may have some time already, and gives how much was new.
    pub fn add_once(&mut self, call: &Call, is_repeat: bool, had_already: u64) -> u64 {
        self.add(call, is_repeat);
        if is_repeat {
            return 0;
        }
        let new = call.time().saturating_sub(had_already);
        self.time -= u128::from(call.time() - new);
        new
    }

    /// `is_repeat` says the same of all the other's ranges.
    pub fn merge(&mut self, other: &Self, is_repeat: bool) {
        self.calls += other.calls;
        self.total += other.total;
        self.self_time += other.self_time;
        self.waited += other.waited;
        self.max = self.max.max(other.max);
        self.times.merge(&other.times);
        if !is_repeat {
            self.time += other.time;
            self.overhead += other.overhead;
        }
        self.add_payload(other.payload);
    }

    #[inline]
    fn add_payload(&mut self, more: Option<(f64, u128)>) {
        if let Some((payload, time)) = more {
            let sums = self.payload.get_or_insert_default();
            *sums = (sums.0 + payload, sums.1 + time);
        }
    }

    pub fn total(&self) -> Duration {
        duration(self.total)
    }

    /// A row that has only its numbers.
    pub fn row(&self) -> Row {
        let percentile = |percent| match self.calls {
            1 => self.max,
            _ => self.times.percentile(percent).min(self.max),
        };
        Row {
            calls: self.calls,
            total: self.total(),
            self_time: duration(self.self_time),
            time: duration(self.time),
            waited: duration(self.waited),
            overhead: duration(self.overhead.min(self.time)),
            p50: Duration::from_nanos(percentile(50)),
            p99: Duration::from_nanos(percentile(99)),
            max: Duration::from_nanos(self.max),
            payload: self.payload.map(|(sum, time)| (sum, duration(time))),
            ..Row::default()
        }
    }
}

fn duration(nanos: u128) -> Duration {
    Duration::new((nanos / 1_000_000_000) as u64, (nanos % 1_000_000_000) as u32)
}
