//! How long any GPU of one process was at work. Streams that overlap count once.

use crate::event::Time;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Work is reported out of order, so this many intervals are held back and sorted.
const MAX_PENDING: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct Busy {
    nanos: u64,
    pending: BinaryHeap<Reverse<(Time, Time)>>,
    counted_until: Time,
}

impl Busy {
    pub fn add(&mut self, began: Time, ended: Time) {
        self.pending.push(Reverse((began, ended)));
        self.count_all_but(MAX_PENDING);
    }

    pub fn total(mut self) -> u64 {
        self.count_all_but(0);
        self.nanos
    }

    fn count_all_but(&mut self, kept: usize) {
        while self.pending.len() > kept
            && let Some(Reverse((began, ended))) = self.pending.pop()
        {
            let new = ended.saturating_sub(began.max(self.counted_until));
            self.nanos = self.nanos.saturating_add(new);
            self.counted_until = self.counted_until.max(ended);
        }
    }
}
