//! What each event does to the open ranges of its process.

use super::launches::Launch;
use super::observer::{Early, Observer, OpenRanges, StackOf};
use super::range::{Range, Stack, Task};
use crate::event::{
    Ending, Event, EventKind, Fields, Id, Parent, Role, Site, SiteKind, State, Target, ThreadKey,
    Time, Work, set_field,
};
use rustc_hash::FxHashMap;
use std::mem;

/// How many early events are kept for tasks that may never begin.
const MAX_EARLY: usize = 1 << 20;

impl<O: Observer> OpenRanges<O> {
    #[inline]
    pub(super) fn event(&mut self, event: &Event<'_>, observer: &mut O) {
        if self.has_ended {
            return;
        }
        let mut event = Event { time: O::adjust_time(&self.data, event.time), ..*event };
        self.latest = self.latest.max(event.time);
        self.switch_to(event.thread);
        let previous = mem::replace(&mut self.stack.latest, event.time);
        match event.kind {
            EventKind::Begin { site, role, parent } => {
                // A wait for a GPU is logged when it ends. The clock may have been corrected since
                // the launch before it, and the wait must still come after that.
                if site.kind == SiteKind::GpuWait {
                    event.time = event.time.max(previous.saturating_add(1));
                }
                self.begin(&event, site, role, parent, observer);
            }
            EventKind::End(target, ending) => {
                if !event.values.fields.is_empty() {
                    self.record(target, &event.values.fields, observer);
                }
                match target {
                    Target::Pushed { inner } => self.pop(inner, ending, event.time, observer),
                    Target::Id(id) => self.end(id, ending, event.thread, event.time, observer),
                }
            }
            _ => self.other(&event, observer),
        }
    }

    /// Takes the rarer events. Keeping them out of line keeps [`event`](Self::event) small.
    #[inline(never)]
    fn other(&mut self, event: &Event<'_>, observer: &mut O) {
        match event.kind {
            EventKind::Record(target) => self.record(target, &event.values.fields, observer),
            EventKind::Launch { id, .. } => {
                let data = observer.launch(self, event);
                let launch = Launch { time: event.time, has_had_work: false, data };
                self.launches
                    .add(id, launch)
                    .into_iter()
                    .for_each(|old| observer.forget_launch(old));
            }
            EventKind::Thread { os_id, name } => {
                let (own_id, own_name) = self.stack.description.get_or_insert_default();
                (*own_id, *own_name) =
                    (os_id.or(*own_id), name.map(String::from).or(own_name.take()));
                observer.other(self, event);
            }
            EventKind::Work(site, work) => self.work(event, site, work, observer),
            EventKind::ThreadEnd if self.stack.ranges.is_empty() => {
                self.switch_to(ThreadKey::of_process(self.pid));
                if let Some(stack) = self.other_stacks.remove(&event.thread.number) {
                    observer.forget_thread(&self.data, stack.data, self.latest);
                }
            }
            EventKind::State(State::Finished | State::CutShort) => {
                self.end_process(observer);
                observer.other(self, &Event { time: self.latest, ..*event });
            }
            EventKind::State(state @ (State::SwitchedOn | State::SwitchedOff)) => {
                self.is_on = state == State::SwitchedOn;
                observer.other(self, event);
            }
            _ => observer.other(self, event),
        }
    }

    #[inline]
    fn begin(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        role: Role,
        parent: Parent,
        observer: &mut O,
    ) {
        let (parent, task) = self.resolve(parent);
        let range = Range {
            site,
            role,
            parent,
            task,
            began: event.time,
            values: (!event.values.is_empty()).then(|| Box::new(event.values.clone())),
            recorded: Vec::new(),
            is_unfinished: false,
            data: (),
        };
        match role {
            Role::StartEnd(id) | Role::Future(id) => self.add_task(id, range, observer),
            Role::Poll(id) => self.poll(id, range, observer),
            Role::Call | Role::Detached | Role::CountedCaller => self.push(range, observer),
        }
    }

    /// The parent that a new range really gets, and the task that the range is part of.
    #[inline]
    fn resolve(&mut self, parent: Parent) -> (Parent, Option<Id>) {
        if let Parent::Named(id) = parent
            && let Some(task) = self.tasks.get_mut(&id)
        {
            task.has_children = true;
            return (parent, Some(id));
        }
        match self.stack.enclosing().filter(|_| parent != Parent::None) {
            Some(enclosing) => (Parent::Enclosing, enclosing.task),
            None => (Parent::None, None),
        }
    }

    #[inline]
    fn push(&mut self, range: Range<()>, observer: &mut O) {
        let data = observer.begin(self, &range);
        self.stack.ranges.push(range.with_data(data));
    }

    #[inline(never)]
    fn add_task(&mut self, id: Id, range: Range<()>, observer: &mut O) {
        if self.tasks.contains_key(&id) {
            return;
        }
        let Early { recorded, end } = self.early.remove(&id).unwrap_or_default();
        let data = observer.begin(self, &range);
        let task = Task {
            thread: self.stack.thread,
            has_begun: range.role == Role::StartEnd(id),
            has_children: false,
            last_poll_ended: None,
            range: Range { recorded, ..range.with_data(data) },
        };
        self.tasks.insert(id, Box::new(task));
        if let Some((thread, time)) = end {
            self.end(id, Ending::Now, thread, time, observer);
        }
    }

    #[inline(never)]
    fn poll(&mut self, id: Id, poll: Range<()>, observer: &mut O) {
        if !self.tasks.contains_key(&id) {
            // The future was created before the stream began, so its parent is not known.
            let (role, parent) = (Role::Future(id), Parent::None);
            self.early.remove(&id);
            self.add_task(id, Range { role, parent, task: None, ..poll.clone() }, observer);
        }
        let began = poll.began;
        self.push(Range { parent: Parent::None, task: Some(id), ..poll }, observer);
        if let Some(future) = self.tasks.get_mut(&id).filter(|future| !future.has_begun) {
            (future.has_begun, future.thread, future.range.began) =
                (true, self.stack.thread, began);
        }
    }

    #[inline]
    fn pop(&mut self, inner: usize, ending: Ending, time: Time, observer: &mut O) {
        let Some(depth) = self.stack.ranges.len().checked_sub(inner.saturating_add(1)) else {
            return;
        };
        let range = &mut self.stack.ranges[depth];
        // The clocks of two processors may differ a little.
        let time = time.max(range.began);
        if let Role::Poll(id) = range.role {
            self.tasks.get_mut(&id).into_iter().for_each(|task| task.last_poll_ended = Some(time));
        } else {
            range.is_unfinished = ending == Ending::Unfinished;
        }
        observer.pop(self, depth, time);
        match inner {
            0 => self.stack.ranges.truncate(depth),
            _ => drop(self.stack.ranges.remove(depth)),
        }
    }

    #[inline(never)]
    fn end(&mut self, id: Id, ending: Ending, thread: ThreadKey, time: Time, observer: &mut O) {
        let Some(mut task) = self.tasks.remove(&id) else {
            return self.early(id).end = Some((thread, time));
        };
        task.range.is_unfinished = ending == Ending::Unfinished && task.has_begun;
        let last_poll_ended = task.last_poll_ended.filter(|_| ending == Ending::WithLastPoll);
        let time = last_poll_ended.unwrap_or(time).max(task.range.began);
        observer.end_task(self, *task, thread, time);
    }

    fn early(&mut self, id: Id) -> &mut Early {
        if self.early.len() >= MAX_EARLY {
            self.early.clear();
        }
        self.early.entry(id).or_default()
    }

    /// Fields that are recorded on a poll belong to its future.
    #[inline(never)]
    fn record(&mut self, target: Target, fields: &Fields, observer: &mut O) {
        let add_to = |recorded: &mut Fields| {
            fields.iter().for_each(|(name, value)| set_field(recorded, name, value.clone()));
        };
        let range = match target {
            Target::Id(id) if !self.tasks.contains_key(&id) => {
                return add_to(&mut self.early(id).recorded);
            }
            Target::Id(id) => self.tasks.get_mut(&id).map(|task| &mut task.range),
            Target::Pushed { inner } => match self.stack.ranges.iter_mut().nth_back(inner) {
                Some(Range { role: Role::Poll(id), .. }) => {
                    self.tasks.get_mut(id).map(|task| &mut task.range)
                }
                range => range,
            },
        };
        if let Some(range) = range {
            add_to(&mut range.recorded);
            observer.record(&mut range.data, fields);
        }
    }

    fn work(&mut self, event: &Event<'_>, site: &'static Site, work: Work, observer: &mut O) {
        if let Some(launch) = self.launches.get_mut(work.launch) {
            observer.work(&mut self.data, event, site, work, Some(launch));
            launch.has_had_work = true;
        } else if !self.launches.is_before_stream(work.launch) {
            observer.work(&mut self.data, event, site, work, None);
        }
    }

    /// Ends the ranges that are still open, children before their parents, and forgets the rest.
    fn end_process(&mut self, observer: &mut O) {
        let time = self.latest;
        let outermost = |stack: &mut StackOf<O>| Some((stack.ranges.first()?.began, stack.thread));
        let mut threads = Vec::from_iter(self.stacks_mut().filter_map(outermost));
        threads.sort();
        for (_, thread) in threads {
            self.switch_to(thread);
            while !self.stack.ranges.is_empty() {
                self.pop(0, Ending::Unfinished, time, observer);
            }
        }
        let tasks = self.tasks.iter().map(|(&id, task)| (task.range.began, id, task.thread));
        let mut tasks = Vec::from_iter(tasks);
        tasks.sort();
        for (_, id, thread) in tasks.into_iter().rev() {
            self.switch_to(thread);
            self.end(id, Ending::Unfinished, thread, time, observer);
        }

        let current = mem::replace(&mut self.stack, Stack::new(ThreadKey::of_process(self.pid)));
        for stack in mem::take(&mut self.other_stacks).into_values().chain([current]) {
            observer.forget_thread(&self.data, stack.data, time);
        }
        for launch in mem::take(&mut self.launches).into_sorted() {
            observer.forget_launch(launch);
        }
        (self.has_ended, self.early, self.tasks) = (true, FxHashMap::default(), Default::default());
    }
}
