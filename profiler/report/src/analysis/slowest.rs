//! Keeps the slowest calls of one range, each with a call tree of its own.
//!
//! Every call of that range has a tree while it is open. Only the trees of the slowest are kept
//! after that.

use super::call::{Contribution, Cost};
use super::labels::{LabelId, Labels};
use super::tree::{Placement, Tree};
use crate::event::Fields;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The tree of one call. All the ranges within that call share it.
#[derive(Default)]
pub struct SharedTree(Mutex<Tree>);

impl SharedTree {
    pub fn lock(&self) -> MutexGuard<'_, Tree> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Where a range is in the tree of a call that may prove to be slow.
#[derive(Clone)]
pub struct InSlowCall {
    tree: Arc<SharedTree>,
    placement: Placement,
    /// Whether the range is that call itself.
    pub is_root: bool,
}

/// The same for a launch on a GPU, which outlives the call and must not keep its tree alive.
#[derive(Clone)]
pub struct WeakSlowCall(Weak<SharedTree>, Placement);

impl InSlowCall {
    pub fn downgrade(&self) -> WeakSlowCall {
        WeakSlowCall(Arc::downgrade(&self.tree), self.placement)
    }
}

impl WeakSlowCall {
    pub fn add_cost(&self, cost: Cost) {
        self.0.upgrade().inspect(|tree| tree.lock().add_cost(self.1.path, cost));
    }
}

#[derive(Clone)]
pub struct SlowCall {
    /// Work that the call has spawned is still added to this after the call has ended.
    pub tree: Arc<SharedTree>,
    pub fields: Fields,
    pub thread: u32,
    /// The nanoseconds from the beginning of its recording.
    pub start: u64,
}

#[derive(Clone)]
pub struct Slowest {
    name: String,
    limit: usize,
    /// By their time. Of two calls with the same time, the earlier counts as the slower.
    pub calls: BTreeMap<(u64, u64), SlowCall>,
    seen: u64,
}

impl Slowest {
    pub fn new(name: &str, limit: usize) -> Self {
        Self { name: name.trim().into(), limit, calls: BTreeMap::new(), seen: 0 }
    }

    /// Places a range in the tree of its parent, or starts a tree if it has the wanted name.
    pub fn place(
        &self,
        parent: Option<&InSlowCall>,
        label: LabelId,
        is_detached: bool,
        labels: &Labels,
    ) -> Option<InSlowCall> {
        let tree = match parent {
            Some(parent) => Arc::clone(&parent.tree),
            None if labels[label].is_called(&self.name) => Arc::default(),
            None => return None,
        };
        let above = parent.map(|parent| parent.placement);
        let placement = tree.lock().place(above, label, is_detached && above.is_some(), labels);
        Some(InSlowCall { tree, placement, is_root: above.is_none() })
    }

    /// Adds a call to its tree. `describe` gives the fields and the start of a root that is kept.
    pub fn add(
        &mut self,
        InSlowCall { tree, placement, is_root }: &InSlowCall,
        call: &Contribution,
        thread: u32,
        describe: impl FnOnce() -> (Fields, u64),
    ) {
        tree.lock().paths[placement.path as usize].totals.add(call, placement.is_recursive);
        let Some(elapsed) = call.elapsed.filter(|_| *is_root) else { return };
        self.seen += 1;
        let beats_quickest = self.calls.keys().next().is_some_and(|(nanos, _)| *nanos < elapsed);
        if self.calls.len() < self.limit || beats_quickest {
            let (tree, (fields, start)) = (Arc::clone(tree), describe());
            self.calls.insert((elapsed, !self.seen), SlowCall { tree, fields, thread, start });
            if self.calls.len() > self.limit {
                self.calls.pop_first();
            }
        }
    }
}
