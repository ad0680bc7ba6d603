//! Keeps the slowest calls of one range, each with a tree of its own.
//!
//! Every call of that range has a tree while it is open. Only those of the slowest outlive their ranges.

use super::call::Call;
use super::labels::{LabelId, Labels};
use super::tree::{Place, Tree};
use crate::event::Fields;
use crate::lock::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

/// Where a range is in the tree of one call.
#[derive(Clone)]
pub struct Focus {
    tree: Arc<Mutex<Tree>>,
    place: Place,
    pub is_root: bool,
}

/// The same for a launch, which outlives the call and must not keep its tree.
#[derive(Clone)]
pub struct WeakFocus(Weak<Mutex<Tree>>, Place);

impl Focus {
    pub fn downgrade(&self) -> WeakFocus {
        WeakFocus(Arc::downgrade(&self.tree), self.place)
    }
}

impl WeakFocus {
    pub fn add_gpu(&self, nanos: u64) {
        self.0.upgrade().inspect(|tree| lock(tree).add_gpu(self.1.path, nanos));
    }
}

#[derive(Clone)]
pub struct SlowCall {
    /// Work that the call has spawned is still added to this after the call has ended.
    pub tree: Arc<Mutex<Tree>>,
    pub fields: Fields,
    pub thread: u32,
    /// Since its recording began.
    pub start: u64,
}

#[derive(Clone)]
pub struct Slowest {
    pub name: String,
    most: usize,
    /// By their time, and then the earliest last.
    pub calls: BTreeMap<(u64, u64), SlowCall>,
    pub seen: u64,
}

impl Slowest {
    pub fn new(name: &str, most: usize) -> Self {
        Self { name: name.trim().into(), most, calls: BTreeMap::new(), seen: 0 }
    }

    /// The focus of a range whose parent has `parent`.
    pub fn focus(
        &self,
        parent: Option<&Focus>,
        label: LabelId,
        is_stray: bool,
        labels: &Labels,
    ) -> Option<Focus> {
        let tree = match parent {
            Some(parent) => Arc::clone(&parent.tree),
            None if labels[label].is_called(&self.name) => Arc::default(),
            None => return None,
        };
        let place = lock(&tree).place(
            parent.map(|parent| parent.place),
            label,
            is_stray && parent.is_some(),
            labels,
        );
        Some(Focus { tree, place, is_root: parent.is_none() })
    }

    /// `describe` gives the call's fields, thread and start.
    pub fn add(
        &mut self,
        focus: &Focus,
        call: &Call,
        describe: impl FnOnce() -> (Fields, u32, u64),
    ) {
        lock(&focus.tree).paths[focus.place.path as usize]
            .totals
            .add(call, focus.place.is_recursive);
        let Some(elapsed) = call.elapsed.filter(|_| focus.is_root) else { return };
        self.seen += 1;
        if self.calls.len() < self.most
            || self.calls.keys().next().is_some_and(|quickest| quickest.0 < elapsed)
        {
            let (fields, thread, start) = describe();
            self.calls.insert(
                (elapsed, !self.seen),
                SlowCall { tree: Arc::clone(&focus.tree), fields, thread, start },
            );
            if self.calls.len() > self.most {
                self.calls.pop_first();
            }
        }
    }
}
