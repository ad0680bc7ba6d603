//! One recording, or one `stats()`, as the hub sees it.

use super::clock::Timeline;
use crate::event::{Event, Leaf, Process, Sink, Step, Thread, ThreadKey, Values};
use crate::pipeline::Pipeline;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A number that is greater than every one before it.
#[inline]
pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub struct Listener {
    /// A range with a lower id began before this listener did.
    pub id: u64,
    pub pipeline: Pipeline,
    pub timeline: Timeline,
    pid: u32,
}

impl Listener {
    pub fn new(mut pipeline: Pipeline, process: Process, threads: &[Thread]) -> Self {
        let (timeline, pid) = (Timeline::new(), process.pid);
        pipeline.process(&Process { began: timeline.began, has_wall_clock: true, ..process });
        threads.iter().for_each(|thread| pipeline.thread(thread));
        Self { id: next_id(), pipeline, timeline, pid }
    }

    #[inline(always)]
    pub fn event(&mut self, step: Step, number: u64, ticks: u64, values: &Values) {
        if !matches!(step, Step::Start(_, id) | Step::End(id) | Step::Record(id) if id < self.id) {
            let (thread, time) = (ThreadKey { pid: self.pid, number }, self.timeline.time(ticks));
            self.pipeline.event(&Event { step, thread, time, values });
        }
    }

    /// Their times are still in ticks.
    #[inline]
    pub fn leaves(&mut self, number: u64, leaves: impl Iterator<Item = Leaf>) {
        let time = |ticks| self.timeline.time(ticks);
        let timed = |leaf: Leaf| Leaf { began: time(leaf.began), ended: time(leaf.ended), ..leaf };
        self.pipeline.leaves(ThreadKey { pid: self.pid, number }, leaves.map(timed));
    }

    /// Writes out the file, which has had every event up to `ticks`.
    pub fn flush(&mut self, ticks: u64) {
        self.pipeline.alive(self.pid, self.timeline.time(ticks));
        self.timeline.steer(ticks);
        self.pipeline.flush();
    }

    /// A copy of the pipeline with no file, finished at `ticks`.
    pub fn copy_finished(&self, ticks: u64) -> Pipeline {
        let mut copy = self.pipeline.without_file();
        copy.finish(self.pid, self.timeline.time(ticks));
        copy
    }

    pub fn finish(mut self, ticks: u64) -> io::Result<Pipeline> {
        self.pipeline.finish(self.pid, self.timeline.time(ticks));
        self.pipeline.close()
    }
}
