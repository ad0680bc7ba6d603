//! Tells a sink that begins in the middle of a stream what it has missed of the ranges that are open.

use super::observer::{Observer, OpenRanges};
use super::range::Range;
use crate::event::{Event, EventKind, Parent, Process, Role, Sink, State, ThreadKey, Time, Values};

impl<O: Observer> OpenRanges<O> {
    /// Sends the process, its threads and its open ranges, as if they had all begun at `time`.
    pub(super) fn replay(&self, shares_clock: bool, time: Time, sink: &mut dyn Sink) {
        let process = ThreadKey::of_process(self.pid);
        let about = &Process { shares_clock, file_began: time, ..self.about.clone() };
        sink.event(&Event::new(EventKind::Process(about), process, time));
        let stacks = || self.other_stacks.values().chain([&self.stack]);
        for stack in stacks() {
            if let Some((os_id, name)) = &stack.description {
                let description = EventKind::Thread { os_id: *os_id, name: name.as_deref() };
                sink.event(&Event::new(description, stack.thread, time));
            }
        }

        // Each range comes after those that it is inside, and a future before its polls.
        let tasks = self
            .tasks
            .iter()
            .map(|(&id, task)| ((task.range.began, 0, id), task.thread, &task.range));
        let pushed = stacks().flat_map(|stack| {
            let mut began = 0;
            (0..).zip(&stack.ranges).map(move |(depth, range)| {
                began = range.began.max(began);
                ((began, 1, depth), stack.thread, range)
            })
        });
        let mut ranges = Vec::from_iter(tasks.chain(pushed));
        ranges.sort_by_key(|(order, ..)| *order);
        for (_, thread, range) in ranges {
            self.replay_range(range, thread, time, sink);
        }
        if !self.is_on {
            sink.event(&Event::new(EventKind::State(State::SwitchedOff), process, time));
        }
    }

    fn replay_range(
        &self,
        range: &Range<O::Range>,
        thread: ThreadKey,
        time: Time,
        sink: &mut dyn Sink,
    ) {
        let Range { site, role, .. } = *range;
        let is_task = matches!(role, Role::StartEnd(_) | Role::Future(_));
        let parent = match range.task.filter(|id| is_task && self.tasks.contains_key(id)) {
            Some(id) => Parent::Named(id),
            None => range.parent,
        };
        let values = &Values { fields: range.fields().into_owned(), ..range.values().clone() };
        sink.event(&Event { kind: EventKind::Begin { site, role, parent }, thread, time, values });
        // A future's time begins with a poll, and one that hangs would never have another.
        if let Role::Future(id) = role
            && self.tasks[&id].has_begun
        {
            let poll = EventKind::Begin { site, role: Role::Poll(id), parent: Parent::None };
            [poll, EventKind::POP]
                .iter()
                .for_each(|&kind| sink.event(&Event::new(kind, thread, time)));
        }
    }
}
