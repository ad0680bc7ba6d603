//! What the analysis has the tracker store with each thread and open range.

use super::aggregate::{Aggregate, Attribution, GroupId, Nesting, ThreadName, ThreadRef};
use super::by_field::{Credit, Enclosing};
use super::call::{Stalls, TaskTimes};
use super::labels::LabelId;
use super::sampled::SampleLedger;
use crate::event::{Allocations, Fields, Id, ThreadKey, Value, set_field};
use crate::tracker::{self, Range};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};

pub type Stack = tracker::Stack<OpenCall, ThreadData>;
pub type Task = tracker::Task<OpenCall>;

#[derive(Clone, Default)]
pub struct ThreadData {
    pub os_id: Option<u64>,
    pub name: Option<String>,
    /// A thread gets its place in the totals with its first range.
    pub known_as: Option<ThreadRef>,
    /// How many of the thread's open ranges are in each row or category.
    open_in_group: FxHashMap<GroupId, u32>,
    /// All the thread's stalls so far.
    pub stalls: Stalls,
    pub sampled: SampleLedger,
    /// Whether the last call that ended was one that the query wants.
    pub has_ended_wanted_call: bool,
    /// The future whose poll has just ended, until another range ends.
    pub just_polled: Option<Id>,
}

impl ThreadData {
    /// What the totals of `aggregate` call this thread.
    #[inline]
    pub fn reference(&mut self, key: ThreadKey, aggregate: &mut Aggregate) -> ThreadRef {
        *self.known_as.get_or_insert_with(|| {
            aggregate.add_thread(ThreadName { key, os_id: self.os_id, name: self.name.clone() })
        })
    }

    /// Notes that a call with this attribution is open, and sets its `nesting`. `enclosing` is the
    /// attribution of the range around it.
    #[inline]
    pub fn enter(&mut self, attribution: &mut Attribution, enclosing: Option<&Attribution>) {
        let mut is_nested = [false; 3];
        for (is_nested, group) in is_nested.iter_mut().zip(attribution.nestable_groups()) {
            let count = self.open_in_group.entry(group).or_default();
            *is_nested = *count > 0;
            *count += 1;
        }
        let [row, category @ ..] = is_nested;
        let thread = enclosing.is_some_and(|enclosing| enclosing.is_wanted);
        attribution.nesting = Nesting { row, category, thread };
    }

    /// Undoes [`enter`](Self::enter).
    #[inline]
    pub fn leave(&mut self, attribution: &Attribution) {
        for group in attribution.nestable_groups() {
            *self.open_in_group.entry(group).or_default() -= 1;
        }
    }
}

/// What is known so far of the time of an open range. All times are in nanoseconds.
#[derive(Clone, Default)]
pub struct OpenCall {
    /// `None` for a wait for the collector, which is in no row.
    pub attribution: Option<Attribution>,
    /// When it began, by the [clock](super::clock).
    pub began_at: u64,
    /// The time of the push/pop ranges that have ended directly inside it.
    pub in_children: i64,
    /// How much of its self time samples have found to be in counted calls.
    pub sampled: i64,
    /// The stalls within it. A start/end range has here those of its thread before it began.
    pub stalls: Stalls,
    /// What the ranges inside it have added to the totals of field values.
    pub credits: Vec<Credit>,
    /// It gets this with its first launch on a GPU, or its first CPU sample.
    pub scope: Option<Arc<Scope>>,
    /// Its own allocations, as far as they were reported while it was open.
    pub allocations: Allocations,
    /// Only a task uses this.
    pub activity: Activity,
}

impl OpenCall {
    #[inline]
    pub fn new(attribution: Option<Attribution>, began_at: u64) -> Self {
        let activity = Activity { idle_since: began_at, ..Activity::default() };
        Self { attribution, began_at, activity, ..Self::default() }
    }
}

impl Enclosing for Range<OpenCall> {
    fn row_with(&self, field: &(&'static str, Value)) -> Option<GroupId> {
        let has_it = self.recorded.contains(field) || self.values().fields.contains(field);
        self.data.attribution.as_ref().filter(|_| has_it).map(|attribution| attribution.groups.row)
    }

    fn credits(&mut self) -> &mut Vec<Credit> {
        &mut self.data.credits
    }
}

/// When a task has been running, and when it has been waiting.
#[derive(Clone, Default)]
pub struct Activity {
    /// How many of its polls and children are running.
    running: u32,
    /// When the last of them ended, by the [clock](super::clock).
    idle_since: u64,
    pub times: TaskTimes,
    /// The sum of the self times of its polls.
    pub self_time: i64,
}

impl Activity {
    /// One of the task's polls or children begins.
    pub fn resume(&mut self, now: u64) {
        if self.running == 0 {
            let waited = now.saturating_sub(self.idle_since);
            self.times.waiting = self.times.waiting.saturating_add(waited);
        }
        self.running += 1;
    }

    /// One of the task's polls or children ends.
    pub fn suspend(&mut self, now: u64) {
        self.running = self.running.saturating_sub(1);
        self.idle_since = now;
    }
}

impl OpenCall {
    /// Makes `now` the beginning, with nothing added up yet. Running children go on running.
    pub fn restart(&mut self, attribution: Option<Attribution>, now: u64) {
        let running = self.activity.running;
        *self = Self::new(attribution, now);
        self.activity.running = running;
    }
}

/// Calls that are deeper than this share the scope of the call at this depth.
const MAX_SCOPE_DEPTH: usize = 128;

/// The row and the fields of a call, and those of its callers.
///
/// An `Origin` shares it with the open call, because the call may get more fields later, and may
/// have ended when it is charged.
pub struct Scope {
    pub row: LabelId,
    fields: Mutex<Fields>,
    pub outer: Option<Arc<Scope>>,
    depth: usize,
}

impl Scope {
    pub fn new(row: LabelId, fields: Fields, outer: Option<Arc<Self>>) -> Arc<Self> {
        let depth = outer.as_ref().map_or(0, |outer| outer.depth + 1);
        match outer {
            Some(outer) if depth >= MAX_SCOPE_DEPTH => outer,
            _ => Arc::new(Self { row, fields: Mutex::new(fields), outer, depth }),
        }
    }

    pub fn fields(&self) -> impl std::ops::DerefMut<Target = Fields> {
        self.fields.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(&self, fields: &Fields) {
        let mut own = self.fields();
        fields.iter().for_each(|(name, value)| set_field(&mut own, name, value.clone()));
    }
}
