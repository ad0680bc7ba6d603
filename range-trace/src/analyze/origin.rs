//! Finds the calls that a launch on a GPU comes from.

use super::aggregate::Aggregate;
use super::launches::{Launch, Scope};
use super::stack::Stack;
use super::task::Task;
use crate::event::{Id, Role, Time};
use rustc_hash::FxHashMap;
use std::iter::successors;
use std::sync::Arc;

type Tasks = FxHashMap<Id, Box<Task>>;

/// A launch by the thread of `stack`.
pub fn launch(
    stack: &mut Stack,
    tasks: &mut Tasks,
    aggregate: &mut Aggregate,
    time: Time,
    is_wanted: bool,
) -> Launch {
    let known = stack.frames.iter().rposition(|frame| frame.scope.is_some());
    let mut scope = known.and_then(|at| stack.frames[at].scope.clone());
    for frame in &mut stack.frames[known.map_or(0, |at| at + 1)..] {
        let Some(account) = &frame.account else { continue };
        if let Role::Poll(id) | Role::Call { parent: Some(id) } = frame.role {
            scope = scope_of_task(id, tasks, aggregate, scope);
        }
        if !matches!(frame.role, Role::Poll(_)) {
            let row = aggregate.labels[account.place.label].row;
            scope = Some(Scope::new(row, [&frame.values().fields, &frame.recorded], scope));
        }
        frame.scope.clone_from(&scope);
    }
    let thread = stack.slot(aggregate);
    let account = stack.innermost().and_then(|frame| frame.account.as_ref());
    Launch {
        time,
        thread,
        place: account.map(|account| account.place),
        scope,
        focus: account.and_then(|account| Some(account.focus.as_ref()?.downgrade())),
        nanos: None,
        expects_work: false,
        is_wanted: is_wanted && aggregate.wants(account),
    }
}

/// `around` stands for the parent of the outermost task, which may have ended.
fn scope_of_task(
    id: Id,
    tasks: &mut Tasks,
    aggregate: &Aggregate,
    around: Option<Arc<Scope>>,
) -> Option<Arc<Scope>> {
    let lacks_scope = |id: &Id| tasks.get(id).filter(|task| task.scope.is_none());
    let outwards = Vec::from_iter(successors(Some(id), |id| lacks_scope(id)?.parent));
    outwards.iter().rfold(around, |outer, id| {
        let Some(task) = tasks.get_mut(id) else { return outer };
        let row = aggregate.labels[task.account.place.label].row;
        let new = || Scope::new(row, [&task.values.fields, &task.recorded], outer);
        Some(Arc::clone(task.scope.get_or_insert_with(new)))
    })
}
