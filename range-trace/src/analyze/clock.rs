//! The time of one process, less the time that ranges were switched off, and what is outside the window.

use super::query::Window;
use crate::event::{Process, Time};
use std::time::Duration;

/// Each process has its own stretch of the clock, which is 13 days long. So moments of two
/// processes never overlap, as the wall time is their sum.
const STRETCH_BITS: u32 = 50;

#[derive(Clone, Default)]
pub struct ProcessClock {
    pub process: Process,
    /// The time of its last event.
    pub last: Time,
    pub is_finished: bool,
    /// What it reads at `start`, which is when the process or the window began.
    pub zero: u64,
    start: Time,
    /// The window's ends, which are the ends of time if it has none.
    from: Time,
    to: Time,
    /// How long ranges were off before the latest pause, and when that began and ended.
    off_before: u64,
    pause: (Time, Time),
}

impl ProcessClock {
    pub fn new(process: Process, number: usize, window: Window) -> Self {
        let zero = (number as u64) << (STRETCH_BITS + 1) >> 1;
        let after = |offset: Duration| {
            process.file_began.saturating_add(offset.as_nanos().try_into().unwrap_or(Time::MAX))
        };
        let from = window.from.filter(|from| !from.is_zero()).map_or(0, after);
        let to = window.to.map_or(Time::MAX, after);
        let start = process.began.clamp(from, to);
        Self { last: start, process, zero, start, from, to, ..Self::default() }
    }

    /// The nearest time in the window. All that the analysis sees have been through this.
    #[inline]
    pub fn cut(&self, time: Time) -> Time {
        time.max(self.from).min(self.to)
    }

    /// Whether a range with these times has no part in the window.
    #[inline]
    pub fn is_outside(&self, began: Time, ended: Time) -> bool {
        began >= self.to || ended <= self.from && self.from > 0
    }

    /// Whether overlapping calls count once, and start/end ranges have parents.
    #[inline]
    pub fn is_corrected(&self) -> bool {
        self.process.revision > 0
    }

    #[inline]
    pub fn read(&self, time: Time) -> u64 {
        let (paused, resumed) = self.pause;
        let off = self.off_before + time.min(resumed).saturating_sub(paused);
        self.zero.saturating_add(time.saturating_sub(self.start).saturating_sub(off))
    }

    /// The wall time so far.
    pub fn elapsed(&self) -> u64 {
        self.read(self.last) - self.zero
    }

    pub fn switched_off(&self) -> u64 {
        self.last.saturating_sub(self.start) - self.elapsed()
    }

    pub fn is_on(&self) -> bool {
        self.pause.1 != Time::MAX
    }

    pub fn switch(&mut self, is_on: bool, time: Time) {
        let (paused, resumed) = self.pause;
        match (is_on, resumed == Time::MAX) {
            (true, true) => self.pause.1 = time.max(paused),
            (false, false) => {
                self.off_before += resumed - paused;
                self.pause = (time.max(self.start), Time::MAX);
            }
            _ => {}
        }
    }

    /// Makes `time` the beginning.
    pub fn restart(&mut self, time: Time) {
        self.process.began = time;
        self.start = time;
        self.last = time;
        self.off_before = 0;
        self.pause = if self.pause.1 == Time::MAX { (time, Time::MAX) } else { (0, 0) };
    }
}
