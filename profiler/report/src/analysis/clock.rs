//! The clock that the analysis measures one process by.
//!
//! It stands still while ranges are switched off, and outside the window that was asked for.

use super::query::Window;
use crate::event::{Process, Time};
use std::time::Duration;

/// The clocks of two processes start 2^50 ns (13 days) apart. The wall time of a report is the sum
/// over its processes, so calls of different processes must never seem to overlap.
const SPACING_BITS: u32 = 50;

#[derive(Clone)]
pub struct ProcessClock {
    pub process: Process,
    /// When the recording of the process began.
    pub began: Time,
    /// What the clock reads at `start`.
    pub zero: u64,
    /// When the process or the window began, whichever was later.
    start: Time,
    /// The ends of the window. With no window, they are 0 and [`Time::MAX`].
    from: Time,
    to: Time,
    /// When ranges were last switched off and on again. The second is [`Time::MAX`] while they are off.
    pause: (Time, Time),
    /// How long ranges were off before that pause.
    off_before: u64,
}

impl ProcessClock {
    /// Processes that share their wall time have the same `number`.
    pub fn new(process: Process, began: Time, number: usize, window: Window) -> Self {
        let zero = (number as u64) << (SPACING_BITS + 1) >> 1;
        let after = |offset: Duration| {
            process.file_began.saturating_add(offset.as_nanos().try_into().unwrap_or(Time::MAX))
        };
        let from = window.from.filter(|from| !from.is_zero()).map_or(0, after);
        let to = window.to.map_or(Time::MAX, after);
        let start = began.clamp(from, to);
        Self { process, began, zero, start, from, to, pause: (0, 0), off_before: 0 }
    }

    /// The nearest time in the window. The analysis sees only times that have been through this.
    #[inline]
    pub fn clamp(&self, time: Time) -> Time {
        time.max(self.from).min(self.to)
    }

    /// Whether a range with these times has no part in the window.
    #[inline]
    pub fn is_outside(&self, began: Time, ended: Time) -> bool {
        began >= self.to || ended <= self.from && self.from > 0
    }

    /// What the clock reads at `time`.
    #[inline]
    pub fn read(&self, time: Time) -> u64 {
        let (paused, resumed) = self.pause;
        let off = self.off_before + time.min(resumed).saturating_sub(paused);
        self.zero.saturating_add(time.saturating_sub(self.start).saturating_sub(off))
    }

    /// The interval of a call between two readings, if the events are in a good enough order to
    /// find the calls that overlap it.
    #[inline]
    pub fn interval(&self, began_at: u64, ended_at: u64) -> Option<(u64, u64)> {
        (!self.process.is_unordered).then_some((began_at, ended_at))
    }

    /// The wall time up to `now`.
    pub fn elapsed(&self, now: Time) -> u64 {
        self.read(now) - self.zero
    }

    /// How long ranges have been off, up to `now`.
    pub fn switched_off(&self, now: Time) -> u64 {
        now.saturating_sub(self.start) - self.elapsed(now)
    }

    pub fn is_on(&self) -> bool {
        self.pause.1 != Time::MAX
    }

    pub fn switch_off(&mut self, time: Time) {
        if self.is_on() {
            self.off_before += self.pause.1 - self.pause.0;
            self.pause = (time.max(self.start), Time::MAX);
        }
    }

    pub fn switch_on(&mut self, time: Time) {
        if !self.is_on() {
            self.pause.1 = time.max(self.pause.0);
        }
    }

    /// Makes `time` the beginning.
    pub fn restart(&mut self, time: Time) {
        (self.began, self.start, self.off_before) = (time, time, 0);
        self.pause = if self.is_on() { (0, 0) } else { (time, Time::MAX) };
    }
}
