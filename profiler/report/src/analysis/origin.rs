//! Remembers the ranges that are open at one moment, so that a cost can be charged to them later.
//!
//! Work on a GPU is reported long after its launch, and a CPU sample gets its name a while after it
//! is taken. By then the ranges may have ended.

use super::aggregate::{Aggregate, Attribution, ThreadRef};
use super::call::Cost;
use super::open::{OpenCall, Scope, Task};
use super::pushed;
use super::slowest::WeakSlowCall;
use super::tree::Placement;
use crate::event::{Id, Parent, Role, Time};
use crate::tracker::{OpenRanges, Range};
use rustc_hash::FxHashMap;
use std::iter::successors;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Origin {
    pub thread: ThreadRef,
    /// Where the innermost call is in the tree, if there is one.
    pub placement: Option<Placement>,
    scope: Option<Arc<Scope>>,
    /// Whether the innermost call is a counted one, which has no scope of its own.
    is_below_scope: bool,
    slow_call: Option<WeakSlowCall>,
    /// Whether ranges were switched on, and the moment is in the part of the run that was asked for.
    pub is_wanted: bool,
}

impl Origin {
    /// A cost of this thread that no range can be charged with.
    pub fn outside(thread: ThreadRef) -> Self {
        Self { thread, ..Self::default() }
    }

    /// The open ranges of the current thread. `counted` is the innermost call, if that is not among
    /// them.
    pub fn of(
        open: &mut OpenRanges<Aggregate>,
        counted: Option<&Attribution>,
        time: Time,
        aggregate: &mut Aggregate,
    ) -> Self {
        let ranges = &mut open.stack.ranges;
        let known = ranges.iter().rposition(|range| range.data.scope.is_some());
        let mut scope = known.and_then(|at| ranges[at].data.scope.clone());
        for range in &mut ranges[known.map_or(0, |at| at + 1)..] {
            if let (Role::Poll(id), _) | (_, Parent::Named(id)) = (range.role, range.parent) {
                scope = scope_of_task(id, &mut open.tasks, scope, aggregate);
            }
            if !matches!(range.role, Role::Poll(_)) {
                scope = new_scope(range, scope, aggregate);
            }
            range.data.scope.clone_from(&scope);
        }
        let innermost = counted.or(pushed::enclosing(&open.stack.ranges));
        let is_in_window = !open.data.clock.is_outside(time, time);
        Self {
            thread: open.stack.data.reference(open.stack.thread, aggregate),
            placement: innermost.map(|attribution| attribution.placement),
            scope,
            is_below_scope: counted.is_some(),
            slow_call: innermost.and_then(|own| Some(own.slow_call.as_ref()?.downgrade())),
            is_wanted: open.is_on && is_in_window && aggregate.wants(innermost),
        }
    }

    /// Adds a cost to each of the ranges, once even if that range is recursive.
    pub fn charge(&self, cost: Cost, aggregate: &mut Aggregate) {
        let Some(placement) = self.placement else { return };
        aggregate.tree.add_cost(placement.path, cost);
        self.slow_call.iter().for_each(|slow_call| slow_call.add_cost(cost));

        let callers = aggregate.tree.upwards(placement.path).skip(1).map(|path| path.label);
        let callers = Vec::from_iter(callers);
        let mut groups_of = |label| aggregate.groups_of(label, self.thread.index).all();
        let own = Vec::from_iter(groups_of(placement.label));
        let mut groups = Vec::from_iter(callers.into_iter().flat_map(groups_of).chain(own.clone()));
        groups.sort_unstable();
        groups.dedup();
        for group in groups {
            aggregate.groups[group as usize].1.add_cost(cost, own.contains(&group));
        }

        let mut seen = Vec::new();
        let scopes = successors(self.scope.as_deref(), |scope| scope.outer.as_deref());
        for (distance, scope) in scopes.enumerate() {
            for field in scope.fields().iter() {
                let is_new = [
                    !seen.iter().any(|(other, _)| other == field),
                    !seen.iter().any(|(other, row)| other == field && *row == scope.row),
                ];
                let is_own = distance == 0 && !self.is_below_scope;
                aggregate.by_field.add_cost(field, scope.row, is_new, cost, is_own);
                seen.push((field.clone(), scope.row));
            }
        }
    }
}

fn new_scope(
    range: &Range<OpenCall>,
    outer: Option<Arc<Scope>>,
    aggregate: &Aggregate,
) -> Option<Arc<Scope>> {
    let Some(attribution) = &range.data.attribution else { return outer };
    let row = aggregate.labels[attribution.placement.label].row;
    Some(Scope::new(row, range.fields().into_owned(), outer))
}

/// Gives a task and its parents their scopes. `around` stands for the parent of the outermost, which
/// may have ended.
fn scope_of_task(
    id: Id,
    tasks: &mut FxHashMap<Id, Box<Task>>,
    around: Option<Arc<Scope>>,
    aggregate: &Aggregate,
) -> Option<Arc<Scope>> {
    let lacks_scope = |id: &Id| tasks.get(id).filter(|task| task.range.data.scope.is_none());
    // A damaged file may reuse ids so that the parents form a ring.
    let outwards = successors(Some(id), |id| lacks_scope(id)?.range.task).take(tasks.len() + 1);
    Vec::from_iter(outwards).iter().rfold(around, |outer, id| {
        let Some(task) = tasks.get_mut(id) else { return outer };
        if task.range.data.scope.is_none() {
            task.range.data.scope = new_scope(&task.range, outer, aggregate);
        }
        task.range.data.scope.clone()
    })
}
