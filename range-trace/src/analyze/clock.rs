//! The time of one process, less the time that ranges were switched off.

use crate::event::{Process, Time};

/// Each process has its own stretch of the clock, which is 13 days long. So moments of two
/// processes never overlap, as the wall time is their sum.
const STRETCH_BITS: u32 = 50;

#[derive(Clone, Default)]
pub struct ProcessClock {
    pub process: Process,
    /// The time of its last event.
    pub last: Time,
    pub is_finished: bool,
    zero: u64,
    /// How long ranges were off before the latest pause, and when that began and ended.
    off_before: u64,
    pause: (Time, Time),
}

impl ProcessClock {
    pub fn new(process: Process, number: usize) -> Self {
        let zero = (number as u64) << (STRETCH_BITS + 1) >> 1;
        Self { last: process.began, process, zero, ..Self::default() }
    }

    /// Whether the recorder's cost is taken out, and overlapping calls count once.
    #[inline]
    pub fn is_corrected(&self) -> bool {
        self.process.revision > 0
    }

    #[inline]
    pub fn read(&self, time: Time) -> u64 {
        let (paused, resumed) = self.pause;
        let off = self.off_before + time.min(resumed).saturating_sub(paused);
        self.zero.saturating_add(time.saturating_sub(self.process.began).saturating_sub(off))
    }

    /// The wall time so far.
    pub fn elapsed(&self) -> u64 {
        self.read(self.last) - self.zero
    }

    pub fn switched_off(&self) -> u64 {
        self.last.saturating_sub(self.process.began) - self.elapsed()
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
                self.pause = (time.max(self.process.began), Time::MAX);
            }
            _ => {}
        }
    }

    /// Makes `time` the beginning.
    pub fn restart(&mut self, time: Time) {
        self.process.began = time;
        self.last = time;
        self.off_before = 0;
        self.pause = if self.pause.1 == Time::MAX { (time, Time::MAX) } else { (0, 0) };
    }
}
