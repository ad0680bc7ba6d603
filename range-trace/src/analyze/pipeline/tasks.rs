//! The events of futures and start/end ranges, which may come from any thread.

use super::{Early, Pipeline};
use crate::analyze::aggregate::Account;
use crate::analyze::call::Lost;
use crate::analyze::stack::Frame;
use crate::analyze::task::{Origin, Task};
use crate::event::{Ending, Event, Fields, Id, Role, Target, ThreadKey, Time, set_field};
use crate::site::Site;
use crate::write::Slice;
use std::mem;

/// How many ends are kept for starts that may never come.
const MOST_EARLY: usize = 1 << 20;

impl Pipeline {
    #[inline(never)]
    pub(super) fn poll(&mut self, event: &Event<'_>, mut frame: Frame, id: Id) {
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

    /// A child of the task begins.
    pub(super) fn wake(&mut self, task: Option<Id>, time: Time) {
        task.and_then(|id| self.tasks.get_mut(&id))
            .into_iter()
            .for_each(|task| task.wake(self.clock.read(time)));
    }

    /// Makes a future, or begins a start/end range.
    pub(super) fn create(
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
        self.charge(event);
        let (account, outer, origin) = self.place(site, event.values, !is_future, parent, false);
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

    pub(super) fn end(&mut self, id: Id, when: Ending, thread: ThreadKey, now: Time) {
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

    pub(super) fn record(&mut self, target: Target, fields: &Fields) {
        let frame = match target {
            Target::Pushed { inner } => self.stack.frames.iter_mut().nth_back(inner),
            Target::Id(_) => None,
        };
        let (recorded, scope) = match (target, frame) {
            (Target::Id(id), _) | (_, Some(&mut Frame { role: Role::Poll(id), .. })) => {
                match self.tasks.get_mut(&id) {
                    Some(task) => (&mut task.recorded, &task.scope),
                    None if matches!(target, Target::Id(_)) => {
                        (&mut self.early(id).recorded, &None)
                    }
                    None => return,
                }
            }
            (_, Some(frame)) => (&mut frame.recorded, &frame.scope),
            (_, None) => return,
        };
        fields.iter().for_each(|(name, value)| set_field(recorded, name, value.clone()));
        scope.iter().for_each(|scope| scope.record(fields));
    }

    /// Counts a range as unfinished. Of a future that is in a poll, only the future counts.
    pub(super) fn note_still_open(&mut self, target: Target) {
        let range = match target {
            Target::Pushed { inner } => {
                let frame = self.stack.frames.iter_mut().nth_back(inner);
                let call = frame.filter(|frame| !matches!(frame.role, Role::Poll(_)));
                call.map(|frame| (frame.site, &mut frame.slice))
            }
            Target::Id(id) => {
                let task = self.tasks.get_mut(&id).filter(|task| task.has_begun);
                task.map(|task| (task.site, &mut task.slice))
            }
        };
        let Some((site, slice)) = range else { return };
        slice.set_still_open();
        if !self.clock.is_outside(self.clock.last, self.clock.last) {
            self.unfinished.add(site.name);
        }
    }
}
