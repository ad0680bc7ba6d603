//! Takes each event, and pairs the ends of push/pop ranges.

use super::Pipeline;
use crate::analyze::aggregate::{Account, cost_of};
use crate::analyze::call::Lost;
use crate::analyze::clock::ProcessClock;
use crate::analyze::origin;
use crate::analyze::stack::Frame;
use crate::analyze::task::Origin;
use crate::event::{
    Ending, Event, Id, NO_VALUES, Process, Role, Sink, State, Step, Target, Thread, ThreadKey,
    Time, Values, to_float,
};
use crate::site::{Meaning, Site};
use std::mem;

/// When a range ends before those inside it, the timeline has them end too. This many begin again.
const MOST_RESUMED: usize = 8;

impl Pipeline {
    #[inline]
    pub(super) fn switch_to(&mut self, thread: ThreadKey) {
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
    pub(super) fn place(
        &mut self,
        site: &'static Site,
        values: &Values,
        is_start_end: bool,
        parent: Option<Id>,
        is_stray: bool,
    ) -> (Account, Option<Id>, Origin) {
        let label = self.aggregate.labels.find(site, values.name.as_deref(), is_start_end);
        let slot = self.stack.slot(&mut self.aggregate);
        if let Some((id, task)) = parent.and_then(|id| Some((id, self.tasks.get_mut(&id)?))) {
            task.has_children = true;
            return (
                self.aggregate.account(label, slot, Some(&task.account), false),
                Some(id),
                Origin::Task(id),
            );
        }
        let outer = self.stack.innermost().filter(|_| !is_start_end || self.clock.is_corrected());
        let account = self.aggregate.account(
            label,
            slot,
            outer.and_then(|frame| frame.account.as_ref()),
            is_stray,
        );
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
            (account, frame.task, origin) =
                self.place(site, event.values, false, parent, matches!(role, Role::Stray));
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

    #[inline]
    fn pop(&mut self, event: &Event<'_>, inner: usize) {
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
            file.pop(mem::take(&mut frame.slice), event.thread, time, &frame.recorded, inner);
            let resumed = inside.len().saturating_sub(MOST_RESUMED);
            inside[resumed..]
                .iter_mut()
                .filter(|_| is_open)
                .for_each(|frame| file.resume(&mut frame.slice, event.thread, time));
        }
        let (role, sampled) = (frame.role, frame.sampled);
        let is_repeat = frame.account.as_ref().is_some_and(|account| account.repeats.row);
        self.aggregate.out_of_order += u64::from(inner > 0 && !matches!(role, Role::Caller));
        let call = self.stack.pop(depth, time, &self.clock, &mut self.aggregate);
        if let Role::Poll(id) | Role::Call { parent: Some(id) } = role
            && let Some(task) = self.tasks.get_mut(&id)
        {
            task.rest(self.clock.read(time));
            if let Role::Poll(_) = role {
                task.add_poll(&call, is_repeat, sampled, time);
            }
        }
    }

    /// Whether an instant on this thread is in the part of the run that was asked for.
    fn wants(&self, time: Time) -> bool {
        let around = self.stack.innermost().and_then(|frame| frame.account.as_ref());
        !self.clock.is_outside(time, time) && self.aggregate.wants(around)
    }

    /// Books the cost of an event that is no push/pop range to the ranges around it.
    pub(super) fn charge(&mut self, &Event { time, values, .. }: &Event<'_>) {
        if !self.wants(time) {
            return;
        }
        let lost = Lost { overhead: cost_of(values, &Vec::new(), &self.clock), ..Lost::default() };
        self.stack.lose(lost, self.stack.frames.len(), &mut self.aggregate);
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
            Step::StillOpen(target) => self.note_still_open(target),
            Step::Mark(site) | Step::Counter(site) => {
                self.charge(event);
                let sample =
                    values.payload.filter(|_| matches!(step, Step::Counter(_)) && self.wants(time));
                self.aggregate.add_instant(site, sample.map(to_float), values, time);
                self.file.iter_mut().for_each(|file| file.instant(event, site));
            }
            Step::Counted(..) if self.clock.is_outside(time, time) => {}
            Step::Counted(path, counted) => {
                self.stack.add_counted(path, counted, time, &self.clock, &mut self.aggregate);
                self.file.iter_mut().for_each(|file| file.counted(event, path, counted));
            }
            Step::Launch { id, expects_work } => {
                let mut launch = origin::launch(
                    &mut self.stack,
                    &mut self.tasks,
                    &mut self.aggregate,
                    time,
                    self.clock.is_on() && !self.clock.is_outside(time, time),
                );
                self.file
                    .iter_mut()
                    .filter(|_| launch.is_wanted)
                    .for_each(|file| file.launch(event, id, expects_work));
                launch.expects_work = expects_work;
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

    pub(super) fn end_open_ranges(&mut self, pid: u32, time: Time) {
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
            self.event(&Event { step: Step::StillOpen(target), thread, time, values: &NO_VALUES });
            self.event(&Event { step, thread, time, values: &NO_VALUES });
        }
        self.switch_process(pid);
        let stacks = self.stacks.values_mut().chain([&mut self.stack]);
        for stack in stacks.filter(|stack| stack.thread.key.pid == pid) {
            mem::take(&mut stack.ledger).settle(&self.clock, &mut self.aggregate);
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
            Step::Pop { inner } => self.pop(event, inner),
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
            State::OutOfOrder(count) => {
                self.aggregate.out_of_order = self.aggregate.out_of_order.saturating_add(count)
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
