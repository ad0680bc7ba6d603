//! Finds out how the `ts` of a file's events relate to the wall clock.

use super::raw::Raw;
use range_report::event::Time;

/// The name of the `M` event that gives the wall clock in a merged file, before another tool's events.
pub const CLOCK: &str = "range_trace_clock";

/// The key under which PyTorch gives the wall clock of a `ts` of zero.
pub const BASE: &str = "baseTimeNanoseconds";

/// No machine has been up for this many nanoseconds, so a later time counts from 1970.
const MIN_UNIX_TIME: i64 = 1_000_000_000_000_000_000;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// The wall clock at a `ts` of zero.
    base: Option<i64>,
    /// The earliest `ts`, in nanoseconds.
    first: Option<i64>,
    /// Whether an event of ours has given the start.
    is_stated: bool,
}

impl Clock {
    /// `begins_ours` says that the event begins a process that range-trace recorded.
    pub fn add(&mut self, event: &Raw<'_>, begins_ours: bool) {
        let is_statement = begins_ours || event.ph == "M" && event.name() == CLOCK;
        let Some(nanos) = event.nanos.filter(|_| is_statement || event.ph != "M") else { return };
        self.first = Some(self.first.unwrap_or(nanos).min(nanos));
        if is_statement && !self.is_stated {
            self.is_stated = true;
            let wall = event.args()["unix_ns"].as_str().and_then(|text| text.parse::<i64>().ok());
            self.base = wall.map(|wall| wall.saturating_sub(nanos));
        }
    }

    pub fn add_key(&mut self, key: &str, value: &str) {
        if key == BASE {
            self.base = value.trim_matches('"').parse().ok();
        }
    }

    pub fn is_stated(&self) -> bool {
        self.is_stated
    }

    /// The wall clock at the earliest event, if that is known.
    pub fn began(&self) -> Option<Time> {
        let first = self.first?;
        let base = self.base.or((first >= MIN_UNIX_TIME).then_some(0))?;
        base.saturating_add(first).try_into().ok()
    }

    /// What has to be added to a `ts` to make it a time. With no wall clock, the earliest event
    /// happens at `zero`.
    pub fn shift(&self, zero: Time) -> i64 {
        (self.began().unwrap_or(zero) as i64).saturating_sub(self.first.unwrap_or_default())
    }
}

pub fn shifted(nanos: i64, shift: i64) -> Time {
    nanos.saturating_add(shift).max(0) as Time
}
