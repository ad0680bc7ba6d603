//! Hands what the tracker reports to the module that deals with it.

use super::aggregate::{Aggregate, Attribution, OTHER_THREADS, ThreadRef};
use super::busy::Busy;
use super::call::Stalls;
use super::clock::ProcessClock;
use super::gpu::{self, LaunchOrigin};
use super::open::{OpenCall, Task, ThreadData};
use super::{counted, pushed, tasks, usage};
use crate::event::{
    Event, EventKind, Fields, Parent, Process, Role, Site, SiteKind, State, ThreadKey, Time, Work,
};
use crate::tracker::{Launch, Observer, OpenRanges, Range};
use std::mem;

type Open = OpenRanges<Aggregate>;

#[derive(Clone)]
pub struct ProcessData {
    pub clock: ProcessClock,
    gpu_busy: Busy,
    pub samples: usage::Waiting,
}

impl Observer for Aggregate {
    type Process = ProcessData;
    type Thread = ThreadData;
    type Range = OpenCall;
    type Launch = LaunchOrigin;

    fn process(&mut self, event: &Event<'_>, process: &Process) -> ProcessData {
        self.muted.extend(process.muted.iter().cloned());
        if self.clocks == 0 || !process.shares_clock {
            (self.clocks, self.clock_began) = (self.clocks + 1, event.time);
        }
        let began = self.clock_began.min(event.time);
        let clock = ProcessClock::new(process.clone(), began, self.clocks - 1, self.window);
        ProcessData { clock, gpu_busy: Busy::default(), samples: Default::default() }
    }

    #[inline]
    fn adjust_time(process: &ProcessData, time: Time) -> Time {
        process.clock.clamp(time)
    }

    #[inline]
    fn begin(&mut self, open: &mut Open, range: &Range<()>) -> OpenCall {
        let now = open.data.clock.read(range.began);
        let attribution = match range.role {
            Role::Poll(id) => tasks::begin_poll(open, id, now, self),
            _ if range.site.kind == SiteKind::Wait => None,
            _ => Some(attribute(open, range, self)),
        };
        let mut call = OpenCall::new(attribution, now);
        match (range.role, range.parent) {
            (Role::Future(_), _) => {}
            (Role::StartEnd(_), _) => {
                call.stalls = open.stack.data.stalls;
                tasks::resume(open, range.task, now);
            }
            (role, parent) => {
                pushed::enter(&mut open.stack, role, &mut call);
                if let Parent::Named(id) = parent {
                    tasks::resume(open, Some(id), now);
                }
            }
        }
        call
    }

    fn record(&mut self, call: &mut OpenCall, fields: &Fields) {
        call.scope.iter().for_each(|scope| scope.record(fields));
    }

    #[inline]
    fn pop(&mut self, open: &mut Open, depth: usize, time: Time) {
        let call = pushed::end(&mut open.stack, depth, time, &open.data.clock, self);
        open.stack.data.has_ended_wanted_call = call.calls > 0;
        let range = &open.stack.ranges[depth];
        open.stack.data.just_polled = if let Role::Poll(id) = range.role { Some(id) } else { None };
        let is_out_of_order = depth + 1 < open.stack.ranges.len();
        self.out_of_order += u64::from(is_out_of_order && range.role != Role::CountedCaller);
        self.note_if_unfinished(range, open);
        if let (Role::Poll(id), _) | (_, Parent::Named(id)) = (range.role, range.parent)
            && let Some(task) = open.tasks.get_mut(&id)
        {
            task.range.data.activity.suspend(open.data.clock.read(time));
            if let Role::Poll(_) = range.role {
                tasks::add_poll(&mut task.range.data, &open.stack.ranges[..=depth], &call);
            }
        }
    }

    fn end_task(&mut self, open: &mut Open, task: Task, thread: ThreadKey, time: Time) {
        self.note_if_unfinished(&task.range, open);
        tasks::end(open, task, thread, time, self);
    }

    fn launch(&mut self, open: &mut Open, event: &Event<'_>) -> LaunchOrigin {
        gpu::origin(open, event, self)
    }

    fn work(
        &mut self,
        process: &mut ProcessData,
        event: &Event<'_>,
        site: &'static Site,
        work: Work,
        launch: Option<&mut Launch<LaunchOrigin>>,
    ) {
        if launch.as_ref().is_none_or(|launch| launch.data.origin.is_wanted) {
            process.gpu_busy.add(event.time, event.time.saturating_add(work.nanos));
            gpu::add_work(event, site, work, launch.map(|launch| &mut launch.data), self);
        }
    }

    fn forget_launch(&mut self, launch: Launch<LaunchOrigin>) {
        gpu::add_to_ranges(&launch.data, self);
    }

    fn forget_thread(&mut self, process: &ProcessData, thread: ThreadData, time: Time) {
        thread.sampled.scale_to_fit(&process.clock, time, self);
    }

    fn other(&mut self, open: &mut Open, event: &Event<'_>) {
        let Event { kind, time, values, .. } = *event;
        let (stack, clock) = (&mut open.stack, &open.data.clock);
        let is_in_window = !clock.is_outside(time, time);
        let is_wanted = is_in_window && self.wants(pushed::enclosing(&stack.ranges));
        match kind {
            EventKind::State(state) => self.change_state(&mut open.data, state, time),
            EventKind::Thread { os_id, name } => {
                let thread = &mut stack.data;
                thread.os_id = os_id.or(thread.os_id);
                thread.name = name.map(String::from).or(thread.name.take());
                let index = thread.known_as.map(|known| known.index as usize);
                if let Some(known) = index.and_then(|index| self.threads.get_mut(index)) {
                    (known.os_id, known.name) = (thread.os_id, thread.name.clone());
                }
            }
            EventKind::Mark(site) => match site.kind {
                SiteKind::Muted(name) => _ = self.muted.insert(name.into()),
                SiteKind::Limit => self.has_reached_limit = true,
                _ => {}
            },
            EventKind::Counter(site) if is_wanted => self.add_counter_value(site, values, time),
            EventKind::Counted(counted) if is_in_window => {
                counted::add(stack, counted, time, clock, self);
            }
            EventKind::Usage(used) if is_in_window => usage::add(open, used, time, self),
            // The overhead of a call comes just after its end.
            EventKind::Overhead(overhead)
                if mem::take(&mut stack.data.has_ended_wanted_call) || is_wanted =>
            {
                self.overhead = self.overhead.saturating_add(overhead);
                let depth = stack.ranges.len();
                pushed::add_stalls(stack, depth, Stalls { overhead, ..Stalls::default() });
            }
            _ => {}
        }
    }
}

impl Aggregate {
    #[inline]
    fn note_if_unfinished(&mut self, range: &Range<OpenCall>, open: &Open) {
        if range.is_unfinished && !open.data.clock.is_outside(open.latest, open.latest) {
            self.unfinished.add(range.site.name);
        }
    }

    fn change_state(&mut self, process: &mut ProcessData, state: State, time: Time) {
        let add = |sum: &mut u64, count| *sum = sum.saturating_add(count);
        match state {
            State::Alive => {}
            State::SwitchedOff => process.clock.switch_off(time),
            State::SwitchedOn => process.clock.switch_on(time),
            State::Lost(count) => add(&mut self.lost, count),
            State::OutOfOrder(count) => add(&mut self.out_of_order, count),
            State::GpuDropped(count) => add(&mut self.gpu_dropped, count),
            State::NoGpuTime(reason) => _ = self.no_gpu_time.insert(reason),
            State::CpuSampled(period) => self.usages.cpu_period = Some(period),
            State::CpuStoodDown => self.usages.has_stood_down = true,
            State::Descheduled(_) if process.clock.is_outside(time, time) => {}
            State::Descheduled(nanos) => add(&mut self.usages.descheduled, nanos),
            State::AllocationsCounted => self.usages.has_allocations = true,
            State::Finished | State::CutShort => {
                self.unfinished.was_killed |= state == State::CutShort;
                add(&mut self.gpu_busy, mem::take(&mut process.gpu_busy).total());
                process.samples.settle_named(0, self);
            }
        }
    }
}

/// Finds the totals for a new range that is no poll.
#[inline]
fn attribute(open: &mut Open, range: &Range<()>, aggregate: &mut Aggregate) -> Attribution {
    let is_start_end = matches!(range.role, Role::StartEnd(_));
    let label = aggregate.labels.find(range.site, range.values().name.as_deref(), is_start_end);
    let thread = open.stack.data.reference(open.stack.thread, aggregate);
    let parent = match range.parent {
        Parent::Enclosing => pushed::enclosing(&open.stack.ranges),
        Parent::Named(id) => open.tasks[&id].range.data.attribution.as_ref(),
        Parent::None => None,
    };
    let mut attribution = aggregate.attribute(label, thread, parent, range.role == Role::Detached);
    if let Some(all) = aggregate.waterfalls.as_mut().filter(|_| range.role != Role::CountedCaller) {
        attribution.waterfall = Some(all.begin(attribution.waterfall.as_ref()));
    }
    attribution
}

/// Attributes the open ranges to `new` in place of `old`, after the tracker has restarted them.
pub fn move_open_ranges(open: &mut Open, old: &Aggregate, new: &mut Aggregate) {
    open.data.clock.restart(open.latest);
    (open.data.gpu_busy, open.data.samples) = Default::default();
    let now = open.data.clock.read(open.latest);
    let restart = |call: &mut OpenCall, thread: ThreadRef, new: &mut Aggregate| {
        let attribution = call.attribution.as_ref().map(|known| new.adopt(old, known, thread));
        call.restart(attribution, now);
    };
    for stack in open.stacks_mut() {
        let ThreadData { os_id, name, .. } = mem::take(&mut stack.data);
        (stack.data.os_id, stack.data.name) = (os_id, name);
        for mut range in mem::take(&mut stack.ranges) {
            restart(&mut range.data, stack.data.reference(stack.thread, new), new);
            pushed::enter(stack, range.role, &mut range.data);
            stack.ranges.push(range);
        }
    }
    let mut tasks = mem::take(&mut open.tasks);
    for task in tasks.values_mut() {
        let has_ended = ThreadRef { pid: open.pid, index: OTHER_THREADS };
        let stack = open.stack_of(task.thread);
        let thread = stack.map_or(has_ended, |stack| stack.data.reference(stack.thread, new));
        restart(&mut task.range.data, thread, new);
    }
    open.tasks = tasks;
}
