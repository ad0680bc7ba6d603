//! How long any GPU of a process was at work. Streams that overlap count once.

use crate::event::Time;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Work is reported out of order. It is sorted among this many.
const WINDOW: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct Busy {
    /// Summed over the processes, which come one after another.
    pub nanos: u64,
    pid: u32,
    waiting: BinaryHeap<Reverse<(Time, Time)>>,
    counted_until: Time,
}

impl Busy {
    pub fn add(&mut self, pid: u32, began: Time, ended: Time) {
        if pid != self.pid {
            self.finish();
            self.pid = pid;
        }
        self.waiting.push(Reverse((began, ended)));
        self.count_all_but(WINDOW);
    }

    pub fn finish(&mut self) {
        self.count_all_but(0);
        self.counted_until = 0;
    }

    fn count_all_but(&mut self, kept: usize) {
        while self.waiting.len() > kept
            && let Some(Reverse((began, ended))) = self.waiting.pop()
        {
            let new = ended.saturating_sub(began.max(self.counted_until));
            self.nanos = self.nanos.saturating_add(new);
            self.counted_until = self.counted_until.max(ended);
        }
    }
}
