//! Tracks for start/end ranges.
//!
//! Perfetto pairs an end with the last beginning on its track, so ranges that overlap need a track
//! each. A track that is free is used again, so there are only as many as ranges were open at once.

use range_report::event::Time;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Tracks, each with the time since when it is free, the earliest first.
type Free = BinaryHeap<Reverse<(Time, u64)>>;

/// The free tracks of each process and site.
#[derive(Default)]
pub struct Lanes(FxHashMap<(u32, usize), Free>);

impl Lanes {
    pub fn take(&mut self, pid: u32, site: usize, time: Time) -> Option<u64> {
        let free = self.0.get_mut(&(pid, site))?;
        free.peek().filter(|Reverse((since, _))| *since < time)?;
        free.pop().map(|Reverse((_, track))| track)
    }

    pub fn put_back(&mut self, pid: u32, site: usize, time: Time, track: u64) {
        self.0.entry((pid, site)).or_default().push(Reverse((time, track)));
    }
}
