//! What the tracker tells its user, and the open ranges that it shows with each event.

use super::launches::{Launch, Launches};
use super::range::{Range, Stack, Task};
use crate::event::{Event, Fields, Id, Process, Site, ThreadKey, Time, Work};
use rustc_hash::FxHashMap;
use std::mem;

/// Hears from a [`Tracker`](super::Tracker). The [module](super) has an example.
///
/// Each method gets the open ranges of the event's process, whose `stack` is that of the event's
/// thread.
#[expect(unused_variables)]
pub trait Observer: Sized {
    /// What the observer stores with each process.
    type Process: Clone;
    /// What it stores with each thread.
    type Thread: Clone + Default;
    /// What it stores with each open range.
    type Range: Clone;
    /// What it stores with each launch on a GPU.
    type Launch: Clone + Default;

    /// The recording of a process begins.
    fn process(&mut self, event: &Event<'_>, process: &Process) -> Self::Process;

    /// Lets the observer replace the time of each event, before the tracker sees it.
    #[inline]
    fn adjust_time(process: &Self::Process, time: Time) -> Time {
        time
    }

    /// A range begins, and is not in `open` yet. If it is a poll, its future is in `open.tasks`. On
    /// the first poll, the future's `has_begun` is still `false`.
    fn begin(&mut self, open: &mut OpenRanges<Self>, range: &Range<()>) -> Self::Range;

    /// An open range has got these fields.
    fn record(&mut self, range: &mut Self::Range, fields: &Fields) {}

    /// The push/pop range `open.stack.ranges[depth]` ends, and is removed after this call.
    fn pop(&mut self, open: &mut OpenRanges<Self>, depth: usize, time: Time);

    /// A task has been ended by this thread, and has been removed from `open`.
    fn end_task(
        &mut self,
        open: &mut OpenRanges<Self>,
        task: Task<Self::Range>,
        thread: ThreadKey,
        time: Time,
    ) {
    }

    /// Takes an [`EventKind::Launch`](crate::event::EventKind::Launch).
    fn launch(&mut self, open: &mut OpenRanges<Self>, event: &Event<'_>) -> Self::Launch {
        Self::Launch::default()
    }

    /// A GPU has done work. `launch` is `None` if the launch is not known.
    fn work(
        &mut self,
        process: &mut Self::Process,
        event: &Event<'_>,
        site: &'static Site,
        work: Work,
        launch: Option<&mut Launch<Self::Launch>>,
    ) {
    }

    /// The tracker is forgetting a launch, so no more work will be matched with it.
    fn forget_launch(&mut self, launch: Launch<Self::Launch>) {}

    /// The tracker is forgetting a thread that has no open ranges, because the thread or its process
    /// has ended. `time` is that of the last event of the process.
    fn forget_thread(&mut self, process: &Self::Process, thread: Self::Thread, time: Time) {}

    /// Takes any other event. The last state of a process comes after the ends of all its ranges.
    fn other(&mut self, open: &mut OpenRanges<Self>, event: &Event<'_>) {}
}

/// What has come for a task before its beginning has, from a thread whose clock was behind.
#[derive(Clone, Default)]
pub(super) struct Early {
    pub(super) recorded: Fields,
    pub(super) end: Option<(ThreadKey, Time)>,
}

pub(super) type StackOf<O> = Stack<<O as Observer>::Range, <O as Observer>::Thread>;

/// The open ranges of one process. The [module](super) has an example.
#[derive(Clone)]
pub struct OpenRanges<O: Observer> {
    /// The id of the process.
    pub pid: u32,
    /// The latest time of any event so far.
    pub latest: Time,
    /// Whether ranges are switched on.
    pub is_on: bool,
    /// The stack of the thread that had the last event. An event of another thread replaces it.
    pub stack: Box<StackOf<O>>,
    /// The open start/end ranges and futures.
    pub tasks: FxHashMap<Id, Box<Task<O::Range>>>,
    /// The observer's data.
    pub data: O::Process,
    pub(super) about: Process,
    /// The stacks of the other threads, by their numbers.
    pub(super) other_stacks: FxHashMap<u64, Box<StackOf<O>>>,
    pub(super) early: FxHashMap<Id, Early>,
    pub(super) launches: Launches<O::Launch>,
    pub(super) has_ended: bool,
}

impl<O: Observer> OpenRanges<O> {
    pub(super) fn new(event: &Event<'_>, about: &Process, data: O::Process) -> Self {
        Self {
            pid: event.thread.pid,
            latest: O::adjust_time(&data, event.time),
            is_on: true,
            stack: Stack::new(event.thread),
            tasks: FxHashMap::default(),
            data,
            about: about.clone(),
            other_stacks: FxHashMap::default(),
            early: FxHashMap::default(),
            launches: Launches::default(),
            has_ended: false,
        }
    }

    /// The stack of every thread.
    pub fn stacks_mut(&mut self) -> impl Iterator<Item = &mut StackOf<O>> {
        self.other_stacks.values_mut().chain([&mut self.stack]).map(|stack| &mut **stack)
    }

    /// The stack of this thread, unless the thread has ended.
    pub fn stack_of(&mut self, thread: ThreadKey) -> Option<&mut StackOf<O>> {
        let is_current = self.stack.thread.number == thread.number;
        let stack = self.other_stacks.get_mut(&thread.number);
        stack.or(is_current.then_some(&mut self.stack)).map(|stack| &mut **stack)
    }

    /// Whether the process has had its last event.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Whether no range is open.
    pub fn is_idle(&self) -> bool {
        let mut stacks = self.other_stacks.values().chain([&self.stack]);
        self.tasks.is_empty() && stacks.all(|stack| stack.ranges.is_empty())
    }

    /// Makes [`stack`](Self::stack) that of this thread.
    #[inline]
    pub(super) fn switch_to(&mut self, thread: ThreadKey) {
        if self.stack.thread.number != thread.number {
            let new = self.other_stacks.remove(&thread.number);
            let old = mem::replace(&mut self.stack, new.unwrap_or_else(|| Stack::new(thread)));
            self.other_stacks.insert(old.thread.number, old);
        }
    }

    /// Forgets all that came before `time`. The open ranges begin again then, without the payloads
    /// that they have brought already.
    pub fn restart(&mut self, time: Time) {
        let restart = |range: &mut Range<O::Range>, has_begun: bool| {
            range.began = time;
            range.values.iter_mut().filter(|_| has_begun).for_each(|values| values.payload = None);
        };
        (self.latest, self.launches) = (time, Launches::default());
        self.stacks_mut().flat_map(|stack| &mut stack.ranges).for_each(|one| restart(one, true));
        for task in self.tasks.values_mut() {
            restart(&mut task.range, task.has_begun);
            task.last_poll_ended = task.last_poll_ended.map(|_| time);
        }
    }
}
