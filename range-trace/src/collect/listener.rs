//! One recording, or one `stats()`, as the collector sees it.

use super::clock::Timeline;
use crate::analyze::Pipeline;
use crate::event::{Event, Process, Sink, State, Step, Thread, ThreadKey, Values};
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Listener {
    pub id: u64,
    pub pipeline: Pipeline,
    pub timeline: Timeline,
    /// Whether its summary goes to stderr when the process ends.
    pub prints_report: bool,
    pid: u32,
}

impl Listener {
    pub fn new<'a>(
        mut pipeline: Pipeline,
        timeline: Timeline,
        process: Process,
        threads: impl Iterator<Item = &'a Thread>,
    ) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let pid = process.pid;
        pipeline.process(&Process { began: timeline.began, has_wall_clock: true, ..process });
        threads.for_each(|thread| pipeline.thread(thread));
        Self { id: COUNT.fetch_add(1, Relaxed), pipeline, timeline, prints_report: false, pid }
    }

    #[inline(always)]
    pub fn event(&mut self, step: Step, thread: ThreadKey, ticks: u64, values: &Values) {
        self.pipeline.event(&Event { step, thread, time: self.timeline.time(ticks), values });
    }

    pub fn state(&mut self, state: State, ticks: u64) {
        self.pipeline.state(self.pid, state, self.timeline.time(ticks));
    }

    /// Writes out the file, which has had every event up to `ticks`.
    pub fn flush(&mut self, ticks: u64) {
        self.state(State::Alive, ticks);
        self.timeline.steer(ticks);
        self.pipeline.flush();
    }

    /// A copy with no file, which can be finished while this one goes on.
    pub fn without_file(&self) -> Self {
        Self { pipeline: self.pipeline.without_file(), timeline: self.timeline.clone(), ..*self }
    }

    pub fn finish(mut self, ticks: u64) -> io::Result<Pipeline> {
        self.state(State::Finished, ticks);
        self.pipeline.close()
    }
}
