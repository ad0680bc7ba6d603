//! Takes a stream of events, pairs them, adds them up, and writes them to a file if it has one.
//!
//! A recording, `stats()` and the command are all this, fed from different sources. The end of a
//! range that began before the stream did has no range, and is dropped.

use super::aggregate::{Account, Aggregate, OTHER_THREADS, cost_of};
use super::call::Lost;
use super::clock::ProcessClock;
use super::origin;
use super::query::{Query, Window};
use super::stack::{Frame, Stack};
use super::task::{Origin, Task};
use crate::event::{
    Ending, Event, Fields, Id, NO_VALUES, Process, Role, STILL_OPEN, Sink, State, Step, Target,
    Thread, ThreadKey, Time, Values, set_field, to_float,
};
use crate::report::{Summary, Unfinished};
use crate::site::{Meaning, Site};
use crate::write::{Slice, TraceFile};
use rustc_hash::FxHashMap;
use std::{io, mem};

/// How many ends are kept for starts that may never come.
const MOST_EARLY: usize = 1 << 20;

/// When a range ends before those inside it, the timeline has them end too. This many begin again.
const MOST_RESUMED: usize = 8;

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

/// What the owner of a pipeline does with it.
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
            *self.stack = Stack::default();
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

/// What it does with each event.
impl Pipeline {
    #[inline]
    fn switch_to(&mut self, thread: ThreadKey) {
        if self.stack.thread.key != thread {
            self.switch_process(thread.pid);
            let mut stack = self.stacks.remove(&thread).unwrap_or_default();
            stack.thread.key = thread;
            let old = mem::replace(&mut self.stack, stack);
            if old.thread.key != ThreadKey::default()
                || !old.frames.is_empty()
                || old.thread.name.is_some()
            {
                self.stacks.insert(old.thread.key, old);
            }
        }
    }

    #[inline]
    fn switch_process(&mut self, pid: u32) {
        if self.clock.process.pid != pid {
            let clock = self.clocks.remove(&pid).expect("a process comes before its events");
            self.clocks.insert(self.clock.process.pid, mem::replace(&mut self.clock, clock));
            self.aggregate.pid = pid;
        }
    }

    /// The account of a range that begins on this thread, the task that it belongs to, and its origin.
    #[inline]
    fn place(
        &mut self,
        site: &'static Site,
        values: &Values,
        is_start_end: bool,
        parent: Option<Id>,
    ) -> (Account, Option<Id>, Origin) {
        let label = self.aggregate.labels.find(site, values.name.as_deref(), is_start_end);
        let slot = self.stack.slot(&mut self.aggregate);
        if let Some((id, task)) = parent.and_then(|id| Some((id, self.tasks.get_mut(&id)?))) {
            task.has_children = true;
            return (
                self.aggregate.account(label, slot, Some(&task.account)),
                Some(id),
                Origin::Task(id),
            );
        }
        let outer = self.stack.innermost().filter(|_| !is_start_end || self.clock.is_corrected());
        let account =
            self.aggregate.account(label, slot, outer.and_then(|frame| frame.account.as_ref()));
        (
            account,
            outer.and_then(|frame| frame.task),
            outer.map_or(Origin::Nowhere, |_| Origin::Pushed),
        )
    }

    #[inline]
    fn push(&mut self, event: &Event<'_>, site: &'static Site, mut role: Role) {
        let mut frame = Frame::new(site, role, event.time, &self.clock);
        let mut origin = Origin::Nowhere;
        if let Role::Poll(id) = role {
            return self.poll(event, frame, id);
        } else if site.meaning != Meaning::Wait {
            let parent = if let Role::Call { parent } = role { parent } else { None };
            let account;
            (account, frame.task, origin) = self.place(site, event.values, false, parent);
            frame.account = Some(account);
            frame.values = (!event.values.is_empty()).then(|| Box::new(event.values.clone()));
            if parent.is_some() {
                role = Role::Call { parent: parent.filter(|&id| origin == Origin::Task(id)) };
                frame.role = role;
                self.wake(parent, event.time);
            }
        }
        if let Some(file) = &mut self.file {
            let source = if let Origin::Task(id) = origin {
                self.tasks.get(&id).map(|task| (id, &task.slice))
            } else {
                None
            };
            // Another tool's range may begin just before the last one ends, which no timeline can show.
            let event = &Event { time: event.time.max(self.stack.popped), ..*event };
            frame.slice = file.push(event, site, role, source);
        }
        self.stack.push(frame);
    }

    #[inline(never)]
    fn poll(&mut self, event: &Event<'_>, mut frame: Frame, id: Id) {
        if !self.tasks.contains_key(&id) {
            // The future was made before the stream began, so its parent isn't known.
            let frames = mem::take(&mut self.stack.frames);
            self.create(event, frame.site, id, None, true);
            self.stack.frames = frames;
        }
        let Some(mut task) = self.tasks.remove(&id) else { return self.stack.push(frame) };
        let slot = self.stack.slot(&mut self.aggregate);
        let groups = self.aggregate.groups_of(task.account.place.label, slot);
        let is_first = !mem::replace(&mut task.has_begun, true);
        if is_first {
            task.thread = event.thread;
            task.account = Account { groups, thread: slot, ..task.account };
            task.restart(event.time, &self.clock);
            self.wake(task.parent, event.time);
        }
        task.wake(self.clock.read(event.time));
        frame.account = Some(Account { groups, ..task.account.clone() });
        frame.task = Some(id);
        if let Some(file) = &mut self.file {
            let event = &Event { values: &task.values, ..*event };
            if is_first {
                task.slice = file.begin_life(event, task.site, id);
            }
            let source = if let Origin::Task(id) = task.origin {
                self.tasks.get(&id).map(|task| (id, &task.slice))
            } else {
                None
            };
            frame.slice = file.poll(
                event,
                task.site,
                id,
                source.filter(|_| is_first),
                is_first && task.origin == Origin::Pushed,
            );
        }
        self.tasks.insert(id, task);
        self.stack.push(frame);
    }

    #[inline]
    fn pop(&mut self, event: &Event<'_>, inner: usize, lasted: u64) {
        let Some(depth) = self.stack.frames.len().checked_sub(inner.saturating_add(1)) else {
            return;
        };
        let (_, [frame, inside @ ..]) = self.stack.frames.split_at_mut(depth) else { return };
        // Two processors' clocks may differ.
        let time = event.time.max(frame.began);
        self.stack.popped = self.stack.popped.max(time);
        if let Some(file) = &mut self.file {
            let time = self.stack.popped;
            let is_open = frame.slice.is_open();
            inside
                .iter_mut()
                .rev()
                .filter(|_| is_open)
                .for_each(|frame| file.suspend(&mut frame.slice, event.thread, time));
            file.pop(
                mem::take(&mut frame.slice),
                event.thread,
                time,
                &frame.recorded,
                inner,
                lasted,
            );
            let resumed = inside.len().saturating_sub(MOST_RESUMED);
            inside[resumed..]
                .iter_mut()
                .filter(|_| is_open)
                .for_each(|frame| file.resume(&mut frame.slice, event.thread, time));
        }
        let role = frame.role;
        let call = self.stack.pop(depth, time, lasted, &self.clock, &mut self.aggregate);
        if let Role::Poll(id) | Role::Call { parent: Some(id) } = role
            && let Some(task) = self.tasks.get_mut(&id)
        {
            task.rest(self.clock.read(time));
            if let Role::Poll(_) = role {
                task.add_poll(&call, time);
            }
        }
    }

    /// A child of the task begins.
    fn wake(&mut self, task: Option<Id>, time: Time) {
        task.and_then(|id| self.tasks.get_mut(&id))
            .into_iter()
            .for_each(|task| task.wake(self.clock.read(time)));
    }

    /// Whether an instant on this thread is in the part of the run that was asked for.
    fn wants(&self, time: Time) -> bool {
        let around = self.stack.innermost().and_then(|frame| frame.account.as_ref());
        !self.clock.is_outside(time, time) && self.aggregate.wants(around)
    }

    /// Books the cost of an event that is no push/pop range to the ranges around it.
    fn charge(&mut self, site: &'static Site, &Event { time, values, .. }: &Event<'_>) {
        if !self.wants(time) {
            return;
        }
        let path =
            self.stack.frames.last().and_then(|frame| Some(frame.account.as_ref()?.place.path));
        self.aggregate.unnested.entry((path, site.index)).or_insert((site, 0)).1 += 1;
        let lost = Lost { overhead: cost_of(values, &Vec::new(), &self.clock), ..Lost::default() };
        self.stack.lose(lost, self.stack.frames.len(), &mut self.aggregate);
    }

    /// Makes a future, or begins a start/end range.
    fn create(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        id: Id,
        parent: Option<Id>,
        is_future: bool,
    ) {
        if self.tasks.contains_key(&id) {
            return;
        }
        self.charge(site, event);
        let (account, outer, origin) = self.place(site, event.values, !is_future, parent);
        let mut task = Box::new(Task::new(site, account, event.thread, event.time, &self.clock));
        task.is_future = is_future;
        task.parent = outer;
        task.origin = origin;
        task.values.clone_from(event.values);
        let parent = parent.filter(|&id| origin == Origin::Task(id));
        if is_future {
            self.file.iter_mut().for_each(|file| {
                file.create_future(event, site, id, parent, origin == Origin::Pushed)
            });
        } else {
            task.has_begun = true;
            task.lost = self.stack.lost;
            task.slice = self
                .file
                .as_mut()
                .map_or(Slice::Absent, |file| file.start(event, site, id, parent));
            self.wake(outer, event.time);
        }
        let Early { recorded, ending } = self.early.remove(&id).unwrap_or_default();
        task.recorded = recorded;
        self.tasks.insert(id, task);
        ending.inspect(|&(thread, time)| self.end(id, Ending::Now, thread, time));
    }

    fn early(&mut self, id: Id) -> &mut Early {
        if self.early.len() >= MOST_EARLY {
            self.early.clear();
        }
        self.early.entry(id).or_default()
    }

    fn end(&mut self, id: Id, when: Ending, thread: ThreadKey, now: Time) {
        let Some(mut task) = self.tasks.remove(&id) else {
            return self.early(id).ending = Some((thread, now));
        };
        let time = task
            .last_poll_ended
            .filter(|_| when == Ending::WithLastPoll)
            .unwrap_or(now)
            .max(task.began);
        if let Some(file) = &mut self.file {
            match task.has_begun {
                true => file.end(mem::take(&mut task.slice), thread, time, &task.recorded),
                false => file.drop_future(task.site, id, thread, time, &task.recorded),
            }
        }
        if let Some(parent) =
            task.parent.filter(|_| task.has_begun).and_then(|id| self.tasks.get_mut(&id))
        {
            parent.rest(self.clock.read(time));
        }
        // A start/end range that has moved to another thread has lost an unknown time.
        let lost = match (task.is_future, self.stack.lost) {
            (true, _) => task.lost,
            (false, _) if task.thread != thread || thread != self.stack.thread.key => {
                Lost::default()
            }
            (false, now) => Lost {
                waited: now.waited.saturating_sub(task.lost.waited),
                overhead: now.overhead.saturating_sub(task.lost.overhead),
                for_gpu: 0,
            },
        };
        // A future that was never polled did no work, unless it is a span that others were made under.
        if task.has_begun || task.has_children {
            task.end(time, lost, &self.clock, &mut self.aggregate);
        }
    }

    fn record(&mut self, target: Target, fields: &Fields) {
        let frame = match target {
            Target::Pushed { inner } => self.stack.frames.iter_mut().nth_back(inner),
            Target::Id(_) => None,
        };
        let is_still_open = fields.contains(&STILL_OPEN.fields[0]);
        let (site, recorded, scope) = match (target, frame) {
            // It is the future that is counted as still open.
            (_, Some(Frame { role: Role::Poll(_), .. })) if is_still_open => return,
            (Target::Id(id), _) | (_, Some(&mut Frame { role: Role::Poll(id), .. })) => {
                match self.tasks.get_mut(&id) {
                    Some(task) => {
                        (task.has_begun.then_some(task.site), &mut task.recorded, &task.scope)
                    }
                    None if matches!(target, Target::Id(_)) => {
                        (None, &mut self.early(id).recorded, &None)
                    }
                    None => return,
                }
            }
            (_, Some(frame)) => (Some(frame.site), &mut frame.recorded, &frame.scope),
            (_, None) => return,
        };
        fields.iter().for_each(|(name, value)| set_field(recorded, name, value.clone()));
        scope.iter().for_each(|scope| scope.record(fields));
        let is_cut = self.clock.is_outside(self.clock.last, self.clock.last);
        site.filter(|_| is_still_open && !is_cut).inspect(|site| self.unfinished.add(site.name));
    }

    /// Takes any event but a push or a pop, which are most of them.
    #[inline(never)]
    fn other(&mut self, event: &Event<'_>) {
        let Event { step, thread, time, values } = *event;
        match step {
            Step::Start { site, id, parent } => self.create(event, site, id, parent, false),
            Step::Create { site, id, parent } => self.create(event, site, id, parent, true),
            Step::End(id, when) => self.end(id, when, thread, time),
            Step::Record(target) => self.record(target, &values.fields),
            Step::Mark(site) | Step::Counter(site) => {
                self.charge(site, event);
                let sample =
                    values.payload.filter(|_| matches!(step, Step::Counter(_)) && self.wants(time));
                self.aggregate.add_instant(site, sample.map(to_float), values, time);
                self.file.iter_mut().for_each(|file| file.instant(event, site));
            }
            Step::Untimed(..) if self.clock.is_outside(time, time) => {}
            Step::Untimed(site, untimed) => {
                self.stack.add_untimed(site, untimed, &mut self.aggregate);
                self.file.iter_mut().for_each(|file| file.untimed(event, site, untimed));
            }
            Step::Launch(id) => {
                let launch = origin::launch(
                    &mut self.stack,
                    &mut self.tasks,
                    &mut self.aggregate,
                    time,
                    self.clock.is_on() && !self.clock.is_outside(time, time),
                );
                self.file
                    .iter_mut()
                    .filter(|_| launch.is_wanted)
                    .for_each(|file| file.launch(event, id));
                self.aggregate.add_launch(thread.pid, id, launch);
            }
            Step::Work(site, work) => {
                let placed = self.aggregate.add_work(thread.pid, site, work, time, values);
                if let (Some(file), Some(placed)) = (&mut self.file, placed) {
                    file.work(
                        &Event { time: placed.began, ..*event },
                        site,
                        work,
                        placed.has_arrow,
                    );
                }
            }
            Step::Push(..) | Step::Pop { .. } => {}
        }
    }

    fn end_open_ranges(&mut self, pid: u32, time: Time) {
        let stacks =
            self.stacks.values().chain([&self.stack]).filter(|stack| stack.thread.key.pid == pid);
        let mut stacks = Vec::from_iter(stacks.filter_map(|stack| {
            Some((stack.frames.first()?.began, stack.thread.key, stack.frames.len()))
        }));
        stacks.sort();
        let pushed = stacks.into_iter().flat_map(|(_, thread, depth)| {
            (0..depth).map(move |_| (thread, Target::Pushed { inner: 0 }, Step::POP))
        });

        let tasks = self.tasks.iter().filter(|(_, task)| task.thread.pid == pid);
        let mut tasks = Vec::from_iter(tasks.map(|(&id, task)| (task.began, id, task.thread)));
        tasks.sort();
        let started = tasks
            .into_iter()
            .rev()
            .map(|(_, id, thread)| (thread, Target::Id(id), Step::End(id, Ending::Now)));
        for (thread, target, step) in pushed.chain(started) {
            self.event(&Event { step: Step::Record(target), thread, time, values: &STILL_OPEN });
            self.event(&Event { step, thread, time, values: &NO_VALUES });
        }
    }
}

impl Sink for Pipeline {
    fn process(&mut self, process: &Process) {
        self.aggregate.muted.extend(process.muted.iter().cloned());
        self.later_clocks += usize::from(self.has_process && !process.shares_clock);
        let clock = ProcessClock::new(process.clone(), self.later_clocks, self.window);
        if mem::replace(&mut self.has_process, true) {
            self.clocks.insert(process.pid, clock);
        } else {
            self.clock = clock;
            self.aggregate.pid = process.pid;
        }
        self.file.iter_mut().for_each(|file| file.process(process));
    }

    fn thread(&mut self, thread: &Thread) {
        self.switch_to(thread.key);
        self.stack.rename(thread, &mut self.aggregate);
        self.file.iter_mut().for_each(|file| file.thread(thread));
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.switch_to(event.thread);
        self.switch_process(event.thread.pid);
        let event = &Event { time: self.clock.cut(event.time), ..*event };
        self.clock.last = self.clock.last.max(event.time);
        let previous = mem::replace(&mut self.stack.latest, event.time);
        match event.step {
            // It is written when it ends, and the clock may have been steered since its launch.
            Step::Push(site, role) if site.meaning == Meaning::DeviceWait => self.push(
                &Event { time: event.time.max(previous.saturating_add(1)), ..*event },
                site,
                role,
            ),
            Step::Push(site, role) => self.push(event, site, role),
            Step::Pop { inner, lasted } => self.pop(event, inner, lasted),
            _ => self.other(event),
        }
    }

    fn state(&mut self, pid: u32, state: State, time: Time) {
        self.switch_process(pid);
        let time = self.clock.cut(time);
        self.clock.last = self.clock.last.max(time);
        let time = if state == State::Finished { self.clock.last } else { time };
        let is_idle = || {
            self.tasks.is_empty()
                && self.stacks.values().chain([&self.stack]).all(|stack| stack.frames.is_empty())
        };
        match state {
            State::Alive if is_idle() => return,
            State::Alive => {}
            State::SwitchedOff | State::SwitchedOn => {
                self.clock.switch(state == State::SwitchedOn, time)
            }
            State::Lost(count) => {
                self.aggregate.lost_ranges = self.aggregate.lost_ranges.saturating_add(count)
            }
            State::GpuDropped(count) => {
                self.aggregate.gpu_dropped = self.aggregate.gpu_dropped.saturating_add(count)
            }
            State::NoGpuTime(obstacle) if self.aggregate.gpu_obstacles.insert(obstacle) => {}
            State::NoGpuTime(_) => return,
            State::Finished => {
                self.clock.is_finished = true;
                self.end_open_ranges(pid, time);
                self.stacks.retain(|thread, _| thread.pid != pid);
            }
        }
        self.file.iter_mut().for_each(|file| file.state(pid, state, time));
    }
}
