//! Remembers each launch on a GPU until its work has been reported.
//!
//! Nothing says when a launch has had all its work, because that of a graph may have any amount.
//! So each launch is kept until many more have followed it.

use crate::event::Time;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// How many of the latest launches are kept.
const MAX_RECENT: usize = 1 << 16;
/// How many older launches are kept because they have had no work yet.
const MAX_OVERDUE: usize = 1 << 15;

/// A launch on a GPU. `T` is what the observer stores with it.
#[derive(Clone)]
pub struct Launch<T> {
    /// When the thread made the launch.
    pub time: Time,
    /// Whether any work has been matched with it, before the work that is being reported.
    pub has_had_work: bool,
    /// The observer's data.
    pub data: T,
}

/// The launches of one process, by their ids.
#[derive(Clone, Default)]
pub struct Launches<T> {
    all: FxHashMap<u32, Launch<T>>,
    recent: VecDeque<u32>,
    overdue: VecDeque<u32>,
    first: Option<u32>,
}

impl<T> Launches<T> {
    /// Gives back a launch that had to make room, if any did.
    pub fn add(&mut self, id: u32, launch: Launch<T>) -> Option<Launch<T>> {
        self.first.get_or_insert(id);
        if let Some(replaced) = self.all.insert(id, launch) {
            return Some(replaced);
        }
        self.recent.push_back(id);
        let mut oldest = (self.recent.len() > MAX_RECENT).then(|| self.recent.pop_front())??;
        if !self.all[&oldest].has_had_work {
            self.overdue.push_back(oldest);
            oldest = (self.overdue.len() > MAX_OVERDUE).then(|| self.overdue.pop_front())??;
        }
        self.all.remove(&oldest)
    }

    pub fn get_mut(&mut self, id: u32) -> Option<&mut Launch<T>> {
        self.all.get_mut(&id)
    }

    /// Whether the launch with this id was made before the stream began. Ids only grow.
    pub fn is_before_stream(&self, id: u32) -> bool {
        self.first.is_none_or(|first| id < first)
    }

    /// All the launches, the earliest first.
    pub fn into_sorted(self) -> Vec<Launch<T>> {
        let mut launches = Vec::from_iter(self.all.into_values());
        launches.sort_by_key(|launch| launch.time);
        launches
    }
}
