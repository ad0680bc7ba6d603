//! Adds work on a GPU to the totals of the ranges that launched it.
//!
//! Each launch remembers its [`LaunchOrigin`]. Its work goes to the totals of its kernel at once,
//! and to those of its ranges when the tracker forgets the launch. By then the ranges have usually
//! ended, so all their fields are known.

use super::aggregate::{Aggregate, OTHER_THREADS, ThreadRef};
use super::call::Contribution;
use super::open::{LaunchScope, OpenCall, Task};
use super::pushed;
use super::slowest::WeakSlowCall;
use super::tree::Placement;
use crate::event::{
    Event, EventKind, Id, OUTSIDE_ANY_RANGE, Parent, Role, Site, UNKNOWN_LAUNCH, Work,
};
use crate::tracker::{OpenRanges, Range};
use range_backend::Payload;
use rustc_hash::FxHashMap;
use std::iter::successors;
use std::sync::Arc;

/// After this many pairs of a range and a kernel, the new kernels of each range share a row.
const MAX_KERNEL_ROWS: usize = 20_000;

/// The ranges that a launch came from, and the work that it has had.
#[derive(Clone, Default)]
pub struct LaunchOrigin {
    thread: ThreadRef,
    /// Where the innermost range is in the tree. A launch outside any range gets this with its work.
    placement: Option<Placement>,
    scope: Option<Arc<LaunchScope>>,
    slow_call: Option<WeakSlowCall>,
    /// The time of its work so far, if it has had any.
    nanos: Option<u64>,
    /// Whether work is missing if it has none.
    expects_work: bool,
    /// Whether ranges were switched on, and the launch is in the part of the run that was asked for.
    pub is_wanted: bool,
}

/// The origin of a launch by the current thread.
pub fn origin(
    open: &mut OpenRanges<Aggregate>,
    event: &Event<'_>,
    aggregate: &mut Aggregate,
) -> LaunchOrigin {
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
    let thread = open.stack.data.reference(open.stack.thread, aggregate);
    let innermost = pushed::enclosing(&open.stack.ranges);
    let is_in_window = !open.data.clock.is_outside(event.time, event.time);
    LaunchOrigin {
        thread,
        placement: innermost.map(|attribution| attribution.placement),
        scope,
        slow_call: innermost.and_then(|own| Some(own.slow_call.as_ref()?.downgrade())),
        nanos: None,
        expects_work: matches!(event.kind, EventKind::Launch { expects_work: true, .. }),
        is_wanted: open.is_on && is_in_window && aggregate.wants(innermost),
    }
}

fn new_scope(
    range: &Range<OpenCall>,
    outer: Option<Arc<LaunchScope>>,
    aggregate: &Aggregate,
) -> Option<Arc<LaunchScope>> {
    let Some(attribution) = &range.data.attribution else { return outer };
    let row = aggregate.labels[attribution.placement.label].row;
    Some(LaunchScope::new(row, range.fields().into_owned(), outer))
}

/// Gives a task and its parents their scopes. `around` stands for the parent of the outermost, which
/// may have ended.
fn scope_of_task(
    id: Id,
    tasks: &mut FxHashMap<Id, Box<Task>>,
    around: Option<Arc<LaunchScope>>,
    aggregate: &Aggregate,
) -> Option<Arc<LaunchScope>> {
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

/// Adds work to its launch, and to the totals of its kernel. `launch` is `None` if that is unknown.
pub fn add_work(
    event: &Event<'_>,
    site: &'static Site,
    work: Work,
    launch: Option<&mut LaunchOrigin>,
    aggregate: &mut Aggregate,
) {
    let thread = ThreadRef { pid: event.thread.pid, index: OTHER_THREADS };
    let mut unknown = LaunchOrigin { thread, ..LaunchOrigin::default() };
    let (launch, substitute) = match launch {
        Some(launch) => (launch, &OUTSIDE_ANY_RANGE),
        None => (&mut unknown, &UNKNOWN_LAUNCH),
    };
    let placement = *launch.placement.get_or_insert_with(|| {
        let label = aggregate.labels.find(substitute, None, false);
        let attribution = aggregate.attribute(label, launch.thread, None, false);
        aggregate.add(&attribution, &Contribution { calls: 1, ..Contribution::default() });
        attribution.placement
    });
    launch.nanos = Some(launch.nanos.unwrap_or_default().saturating_add(work.nanos));
    add_to_ranges(&unknown, aggregate);

    let (kernels, row) = (&mut aggregate.kernels, aggregate.labels[placement.label].row);
    let has_room = kernels.len() < MAX_KERNEL_ROWS || kernels.contains_key(&(row, site.name));
    let totals = kernels.entry((row, if has_room { site.name } else { "other kernels" }));
    let totals = totals.or_default();
    let payload = event.values.payload.map(Payload::to_f64);
    totals.add(&Contribution { payload, ..Contribution::lasting(work.nanos) }, false);
    totals.add_gpu(work.nanos, true);
}

/// Adds a launch's work to each range that it came from, once even if that range is recursive.
pub fn add_to_ranges(launch: &LaunchOrigin, aggregate: &mut Aggregate) {
    let lacks_work = launch.expects_work && launch.is_wanted && launch.nanos.is_none();
    aggregate.launches_without_work += u64::from(lacks_work);
    let (Some(placement), Some(nanos)) = (launch.placement, launch.nanos) else { return };
    aggregate.tree.add_gpu(placement.path, nanos);
    launch.slow_call.iter().for_each(|slow_call| slow_call.add_gpu(nanos));

    let callers = aggregate.tree.upwards(placement.path).skip(1).map(|path| path.label);
    let callers = Vec::from_iter(callers);
    let mut groups_of = |label| aggregate.groups_of(label, launch.thread.index).all();
    let own = Vec::from_iter(groups_of(placement.label));
    let mut groups = Vec::from_iter(callers.into_iter().flat_map(groups_of).chain(own.clone()));
    groups.sort_unstable();
    groups.dedup();
    for group in groups {
        aggregate.groups[group as usize].1.add_gpu(nanos, own.contains(&group));
    }

    let mut seen = Vec::new();
    let scopes = successors(launch.scope.as_deref(), |scope| scope.outer.as_deref());
    for (distance, scope) in scopes.enumerate() {
        for field in scope.fields().iter() {
            let is_new = [
                !seen.iter().any(|(other, _)| other == field),
                !seen.iter().any(|(other, row)| other == field && *row == scope.row),
            ];
            aggregate.by_field.add_gpu(field, scope.row, is_new, nanos, distance == 0);
            seen.push((field.clone(), scope.row));
        }
    }
}
