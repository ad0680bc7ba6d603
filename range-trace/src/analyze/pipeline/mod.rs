//! Takes a stream of events, pairs them, adds them up, and writes them to a file if it has one.
//!
//! A recording, `stats()` and the command are all this, fed from different sources. The end of a
//! range that began before the stream did has no range, and is dropped.

mod events;
mod tasks;

use super::aggregate::{Aggregate, OTHER_THREADS};
use super::clock::ProcessClock;
use super::query::{Query, Window};
use super::stack::Stack;
use super::task::Task;
use crate::event::{Fields, Id, ThreadKey, Time};
use crate::report::{Summary, Unfinished};
use crate::write::TraceFile;
use rustc_hash::FxHashMap;
use std::{io, mem};

/// What came for a start/end range before its start did, from a thread whose clock was behind.
#[derive(Clone, Default)]
struct Early {
    recorded: Fields,
    ending: Option<(ThreadKey, Time)>,
}

#[derive(Default)]
pub struct Pipeline {
    /// The process and the thread of the last event, and the others.
    clock: ProcessClock,
    clocks: FxHashMap<u32, ProcessClock>,
    has_process: bool,
    /// How many processes have had a clock of their own, after the first.
    later_clocks: usize,
    window: Window,
    stack: Box<Stack>,
    stacks: FxHashMap<ThreadKey, Box<Stack>>,
    tasks: FxHashMap<Id, Box<Task>>,
    early: FxHashMap<Id, Early>,
    aggregate: Aggregate,
    file: Option<TraceFile>,
    unfinished: Unfinished,
}

impl Pipeline {
    pub fn new(file: Option<TraceFile>) -> Self {
        Self { file, ..Self::answering(Query::default()) }
    }

    pub fn answering(query: Query) -> Self {
        Self { window: query.window, aggregate: Aggregate::new(query), ..Self::default() }
    }

    /// Its file, if that is JSON.
    #[cfg(feature = "cli")]
    pub fn json_file(&mut self) -> Option<&mut TraceFile> {
        self.file.as_mut().filter(|file| file.is_json)
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn has_failed(&self) -> bool {
        self.file.as_ref().is_some_and(TraceFile::has_failed)
    }

    /// Writes out the events so far. If the file has reached its limit, that completes it.
    pub fn flush(&mut self) {
        let Some(file) = &mut self.file else { return };
        if let Some(cut) = file.cut() {
            for stack in self.stacks.values_mut().chain([&mut self.stack]) {
                for frame in stack.frames.iter_mut().rev() {
                    file.end(
                        mem::take(&mut frame.slice),
                        stack.thread.key,
                        cut.max(frame.began),
                        &frame.recorded,
                    );
                }
            }
            for task in self.tasks.values_mut() {
                file.end(
                    mem::take(&mut task.slice),
                    task.thread,
                    cut.max(task.began),
                    &task.recorded,
                );
            }
            self.aggregate.has_reached_limit = true;
        }
        file.flush();
    }

    /// A copy, which can be finished while this one goes on.
    pub fn without_file(&self) -> Self {
        Self {
            clock: self.clock.clone(),
            clocks: self.clocks.clone(),
            has_process: self.has_process,
            stack: self.stack.clone(),
            stacks: self.stacks.clone(),
            tasks: self.tasks.clone(),
            aggregate: self.aggregate.clone(),
            ..Self::default()
        }
    }

    /// The totals of the ranges that have ended.
    pub fn summary(&self) -> Summary {
        let mut clocks =
            Vec::from_iter(self.clocks.values().chain(self.has_process.then_some(&self.clock)));
        clocks.sort_by_key(|clock| (clock.zero, clock.process.pid));
        self.aggregate.summary(&clocks, self.unfinished.clone())
    }

    /// Forgets the totals. The open ranges begin again at `time`.
    pub fn reset(&mut self, time: Time) {
        let old = mem::take(&mut self.aggregate);
        self.aggregate.muted.clone_from(&old.muted);
        self.clock.restart(time);
        for stack in self.stacks.values_mut().chain([&mut self.stack]) {
            stack.restart(time, &self.clock, &old, &mut self.aggregate);
        }
        for task in self.tasks.values_mut() {
            let stack = Some(&mut self.stack)
                .filter(|stack| stack.thread.key == task.thread)
                .or(self.stacks.get_mut(&task.thread));
            let slot = stack.map_or(OTHER_THREADS, |stack| stack.slot(&mut self.aggregate));
            task.scope = None;
            task.account = self.aggregate.adopt(&old, &task.account, slot);
            // Its payload is in the totals that went before.
            task.values.payload = task.values.payload.filter(|_| !task.has_begun);
            task.restart(time, &self.clock);
        }
    }

    /// The thread has ended.
    pub fn forget_thread(&mut self, thread: ThreadKey) {
        self.switch_to(thread);
        if self.stack.frames.is_empty() {
            mem::take(&mut *self.stack).ledger.settle(&self.clock, &mut self.aggregate);
        }
    }

    /// Ends what is still open where the events of its process stop, and completes the file. A
    /// process that had no finish gets none there either.
    pub fn close(mut self) -> io::Result<Self> {
        let clocks = self.clocks.values().chain(self.has_process.then_some(&self.clock));
        let killed =
            clocks.filter(|clock| !clock.is_finished).map(|clock| (clock.process.pid, clock.last));
        for (pid, time) in Vec::from_iter(killed) {
            self.unfinished.was_killed = true;
            self.end_open_ranges(pid, time);
        }
        self.aggregate.settle_all();
        self.flush();
        self.file.take().map_or(Ok(()), TraceFile::close)?;
        Ok(self)
    }
}
