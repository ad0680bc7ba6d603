//! Finds the range that each end, and each recorded field, belongs to.
//!
//! The end of a range that began before the stream did has no range, and is dropped.

use crate::event::{Event, Fields, Site, Step, ThreadKey, Time, set_field};
use rustc_hash::FxHashMap;
use std::mem;

/// A range that has begun. `T` is whatever its owner keeps with it.
#[derive(Clone)]
pub struct Open<T> {
    pub site: &'static Site,
    pub id: u64,
    pub is_start_end: bool,
    pub thread: ThreadKey,
    pub began: Time,
    /// The fields that it got after it began.
    pub recorded: Fields,
    pub kept: T,
}

impl<T> Open<T> {
    #[inline(always)]
    pub fn new(event: &Event<'_>, site: &'static Site, id: u64, kept: T) -> Self {
        let Event { step, thread, time: began, .. } = *event;
        let is_start_end = matches!(step, Step::Start(..));
        Self { site, id, is_start_end, thread, began, recorded: Vec::new(), kept }
    }
}

/// Where and when a range ended.
#[derive(Clone, Copy)]
pub struct Ending {
    pub thread: ThreadKey,
    pub time: Time,
}

/// What came for a start/end range before its start did, which was in another thread's batch.
#[derive(Clone, Default)]
struct Early {
    recorded: Fields,
    ending: Option<Ending>,
}

#[derive(Clone)]
pub struct Pairing<T> {
    /// The thread of the last event, and its open push/pop ranges, the innermost last.
    current: (ThreadKey, Vec<Open<T>>),
    /// Those of the other threads that have any.
    stacks: FxHashMap<ThreadKey, Vec<Open<T>>>,
    started: FxHashMap<u64, Open<T>>,
    early: FxHashMap<u64, Early>,
}

impl<T> Default for Pairing<T> {
    fn default() -> Self {
        let (current, stacks, started, early) = Default::default();
        Self { current, stacks, started, early }
    }
}

impl<T> Pairing<T> {
    /// The thread's open push/pop ranges, the innermost last.
    #[inline]
    pub fn stack(&mut self, thread: ThreadKey) -> &mut Vec<Open<T>> {
        if self.current.0 != thread {
            self.switch_to(thread);
        }
        &mut self.current.1
    }

    #[cold]
    fn switch_to(&mut self, thread: ThreadKey) {
        let stack = self.stacks.remove(&thread).unwrap_or_default();
        let (thread, stack) = mem::replace(&mut self.current, (thread, stack));
        if !stack.is_empty() {
            self.stacks.insert(thread, stack);
        }
    }

    /// Gives the range back if its end has come already.
    pub fn start(&mut self, mut range: Open<T>) -> Option<(Open<T>, Ending)> {
        let Early { recorded, ending } = self.early.remove(&range.id).unwrap_or_default();
        range.recorded = recorded;
        match ending {
            Some(ending) => return Some((range, ending)),
            None => self.started.insert(range.id, range),
        };
        None
    }

    /// Gives the range, unless its start is yet to come.
    pub fn end(&mut self, id: u64, ending: Ending) -> Option<(Open<T>, Ending)> {
        let range = self.started.remove(&id);
        if range.is_none() {
            self.early.entry(id).or_default().ending = Some(ending);
        }
        Some((range?, ending))
    }

    /// Gives the range's site, if it has begun. The id zero stands for the thread's innermost range.
    pub fn record(&mut self, thread: ThreadKey, id: u64, fields: &Fields) -> Option<&'static Site> {
        self.stack(thread);
        let pushed = self.current.1.iter_mut().rfind(|range| id == 0 || range.id == id);
        let (site, recorded) = match pushed.or_else(|| self.started.get_mut(&id)) {
            Some(range) => (Some(range.site), &mut range.recorded),
            None if id == 0 => return None,
            None => (None, &mut self.early.entry(id).or_default().recorded),
        };
        fields.iter().for_each(|(name, value)| set_field(recorded, name, value.clone()));
        site
    }

    pub fn has_open(&self) -> bool {
        !(self.current.1.is_empty() && self.stacks.is_empty() && self.started.is_empty())
    }

    /// Every open range, in stacks. A start/end range is in one of its own.
    pub fn stacks(&mut self) -> Vec<&mut [Open<T>]> {
        let pushed = self.stacks.values_mut().chain([&mut self.current.1]).map(Vec::as_mut_slice);
        let started = self.started.values_mut().map(std::slice::from_mut);
        let mut all = Vec::from_iter(pushed.chain(started).filter(|stack| !stack.is_empty()));
        all.sort_by_key(|stack| (stack[0].began, stack[0].id));
        all
    }
}
