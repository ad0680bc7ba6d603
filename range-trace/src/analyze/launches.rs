//! Remembers where each launch came from, until its work on the GPU has been reported.
//!
//! Nothing says that a launch has had all its work, as a graph's has any amount. So each is kept
//! until many more have followed it, and only then added to the totals.

use super::labels::LabelId;
use super::slowest::WeakFocus;
use super::tree::Place;
use crate::event::{Fields, Time, set_field};
use crate::lock::lock;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// How many launches are kept, and how many older ones that have had no work yet.
const MOST_RECENT: usize = 1 << 16;
const MOST_OVERDUE: usize = 1 << 15;

/// Calls that are deeper share the scope of the one at this depth.
const MOST_DEPTH: usize = 128;

/// A call that has launched work, with the fields that it has so far. It may get more after the launch.
pub struct Scope {
    pub row: LabelId,
    pub fields: Mutex<Fields>,
    pub outer: Option<Arc<Scope>>,
    depth: usize,
}

impl Scope {
    pub fn new(row: LabelId, fields: [&Fields; 2], outer: Option<Arc<Self>>) -> Arc<Self> {
        let depth = outer.as_ref().map_or(0, |outer| outer.depth + 1);
        if let Some(outer) = outer.clone().filter(|_| depth >= MOST_DEPTH) {
            return outer;
        }
        let scope = Self { row, fields: Mutex::new(fields[0].clone()), outer, depth };
        scope.record(fields[1]);
        Arc::new(scope)
    }

    pub fn record(&self, fields: &Fields) {
        let mut own = lock(&self.fields);
        fields.iter().for_each(|(name, value)| set_field(&mut own, name, value.clone()));
    }
}

#[derive(Clone)]
pub struct Launch {
    pub time: Time,
    pub thread: u32,
    /// That of the innermost range. With none, it is `None` until the launch has had work.
    pub place: Option<Place>,
    pub scope: Option<Arc<Scope>>,
    pub focus: Option<WeakFocus>,
    /// The time of its work so far, if it has had any.
    pub nanos: Option<u64>,
    /// Whether work is missing if it has none.
    pub expects_work: bool,
    /// Whether ranges were switched on, and the launch is in the part of the run that was asked for.
    pub is_wanted: bool,
}

/// A process, and CUPTI's number for a launch of it.
type Key = (u32, u32);

#[derive(Clone, Default)]
pub struct Launches {
    all: FxHashMap<Key, Launch>,
    recent: VecDeque<Key>,
    overdue: VecDeque<Key>,
    /// The first launch of each process.
    firsts: FxHashMap<u32, u32>,
}

impl Launches {
    /// Gives a launch that it has forgotten to make room.
    pub fn add(&mut self, key: Key, launch: Launch) -> Option<Launch> {
        self.firsts.entry(key.0).or_insert(key.1);
        if let Some(namesake) = self.all.insert(key, launch) {
            return Some(namesake);
        }
        self.recent.push_back(key);
        let mut oldest = (self.recent.len() > MOST_RECENT).then(|| self.recent.pop_front())??;
        if self.all[&oldest].nanos.is_none() {
            self.overdue.push_back(oldest);
            oldest = (self.overdue.len() > MOST_OVERDUE).then(|| self.overdue.pop_front())??;
        }
        self.all.remove(&oldest)
    }

    pub fn get_mut(&mut self, key: Key) -> Option<&mut Launch> {
        self.all.get_mut(&key)
    }

    /// Whether this launch came before the stream began.
    pub fn is_before_all(&self, (pid, launch): Key) -> bool {
        self.firsts.get(&pid).is_none_or(|first| launch < *first)
    }

    pub fn into_all(self) -> impl Iterator<Item = Launch> {
        self.all.into_values()
    }
}
