//! Keeps only the newest part of a trace.
//!
//! The writer *cuts* its output into parts now and then. A part depends on no earlier one, except that
//! it ends the ranges that were open at its cut. So each part has a *header*, which begins those
//! ranges. The header of any part, and the bodies from that part on, make a whole trace.

use super::size::Keep;
use range_report::event::Time;
use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

/// What is kept is cut into about this many parts, so a trace has up to an eighth more or less.
const PARTS: u64 = 8;

#[derive(Default)]
struct Part {
    began: Time,
    header: Vec<u8>,
    body: Vec<u8>,
}

pub struct Kept {
    keep: Keep,
    /// The last part is the one that is being written.
    parts: VecDeque<Part>,
    /// The body of the part that was dropped last, for the next part to use. Allocating afresh for
    /// hours would fragment the heap.
    spare: Vec<u8>,
}

impl Kept {
    pub fn new(keep: Keep) -> Self {
        Self { keep, parts: [Part::default()].into(), spare: Vec::new() }
    }

    /// How many bytes the writer should write at once, at the most.
    pub fn batch(&self) -> usize {
        (self.keep.bytes / PARTS).try_into().unwrap_or(usize::MAX)
    }

    /// Adds bytes to the last part. The events up to `now` have then all been added.
    pub fn add(&mut self, bytes: &[u8], now: Time) {
        let last = self.parts.back_mut().expect("there is always a part");
        last.began = if last.began == 0 { now } else { last.began };
        last.body.extend_from_slice(bytes);

        let oldest_wanted = self.keep.time.map_or(0, |time| now.saturating_sub(nanos(time)));
        while let Some(second) = self.parts.get(1)
            && (second.began <= oldest_wanted || self.length() > self.keep.bytes)
        {
            self.spare = self.parts.pop_front().unwrap_or_default().body;
        }
    }

    pub fn is_cut_due(&self, now: Time) -> bool {
        let last = self.parts.back().expect("there is always a part");
        let is_old = self
            .keep
            .time
            .is_some_and(|time| now.saturating_sub(last.began) >= nanos(time) / PARTS);
        // A header may be large, and writing one for less than its own size would be most of the work.
        is_old || last.body.len() >= self.batch().max(last.header.len())
    }

    pub fn cut(&mut self, header: Vec<u8>, began: Time) {
        self.spare.clear();
        self.parts.push_back(Part { began, header, body: mem::take(&mut self.spare) });
    }

    /// The size of the trace.
    pub fn length(&self) -> u64 {
        let bodies = self.parts.iter().map(|part| part.body.len() as u64).sum::<u64>();
        self.parts[0].header.len() as u64 + bodies
    }

    /// The trace, without the format's ending.
    pub fn batches(&self) -> impl Iterator<Item = &[u8]> {
        let bodies = self.parts.iter().map(|part| &part.body);
        [&self.parts[0].header]
            .into_iter()
            .chain(bodies)
            .map(Vec::as_slice)
            .filter(|own| !own.is_empty())
    }
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
