//! Works out the time of start/end ranges and futures.
//!
//! Such a *task* belongs to no one thread, and may have children on any. It is *waiting* whenever
//! neither one of its polls nor one of its children is running.

use super::aggregate::{Aggregate, Attribution};
use super::call::{Contribution, Stalls, TaskTimes};
use super::open::{OpenCall, Task};
use super::pushed;
use crate::event::{Id, Role, ThreadKey, Time};
use crate::tracker::{OpenRanges, Range};
use range_backend::Payload;

type Open = OpenRanges<Aggregate>;

/// A poll or a child of this task begins.
pub fn resume(open: &mut Open, task: Option<Id>, now: u64) {
    if let Some(task) = task.and_then(|id| open.tasks.get_mut(&id)) {
        task.range.data.activity.resume(now);
    }
}

/// Gives the attribution of a poll, which is that of its future but for the thread.
#[inline(never)]
pub fn begin_poll(
    open: &mut Open,
    id: Id,
    now: u64,
    aggregate: &mut Aggregate,
) -> Option<Attribution> {
    let thread = open.stack.data.reference(open.stack.thread, aggregate);
    let future = open.tasks.get_mut(&id)?;
    let own = future.range.data.attribution.clone()?;
    let groups = aggregate.groups_of(own.placement.label, thread.index);
    let attribution = Attribution { groups, thread, ..own };
    if !future.has_begun {
        let poller = pushed::enclosing(&open.stack.ranges).map(|own| own.placement.path);
        let place = Some((attribution.placement, attribution.is_wanted));
        let known = aggregate.polled.entry((poller, attribution.placement.label)).or_insert(place);
        *known = place.filter(|_| *known == place);
        let (parent, scope) = (future.range.task, future.range.data.scope.take());
        future.range.data.restart(Some(attribution.clone()), now);
        future.range.data.scope = scope;
        resume(open, parent, now);
    }
    resume(open, Some(id), now);
    Some(attribution)
}

/// Adds a poll that has ended, and amounts to `call`, to its future. The poll is the last of `ranges`.
pub fn add_poll(future: &mut OpenCall, ranges: &[Range<OpenCall>], call: &Contribution) {
    let [outer @ .., poll] = ranges else { return };
    let row = |range: &Range<OpenCall>| {
        let attribution = range.data.attribution.as_ref();
        attribution.filter(|own| own.is_wanted).map(|own| own.groups.row)
    };
    let activity = &mut future.activity;
    activity.times.polls += call.calls;
    activity.times.busy = activity.times.busy.saturating_add(call.time);
    if !outer.iter().rev().any(|outer| row(outer) == row(poll)) {
        activity.times.busy_outermost = activity.times.busy_outermost.saturating_add(call.time);
    }
    activity.self_time = activity.self_time.saturating_add(call.self_time);
    future.sampled = future.sampled.saturating_add(poll.data.sampled);
    future.stalls += call.stalls;
    future.allocations += poll.data.allocations;
}

/// A future that completes ends with its last poll. So if another range has ended since that poll,
/// the future was dropped, as the losing arm of a `select!` is.
fn is_cancelled(open: &Open, task: &Task, time: Time) -> bool {
    let (Role::Future(id), Some(last_poll_ended)) = (task.range.role, task.last_poll_ended) else {
        return false;
    };
    let is_in_poll = open.stack.ranges.last().is_some_and(|range| range.role == Role::Poll(id));
    let has_completed =
        time == last_poll_ended || is_in_poll || open.stack.data.just_polled == Some(id);
    !has_completed && !task.range.is_unfinished
}

/// Adds a task that this thread has ended to its totals.
pub fn end(open: &mut Open, task: Task, thread: ThreadKey, time: Time, aggregate: &mut Aggregate) {
    let is_cancelled = is_cancelled(open, &task, time);
    let (mut range, clock) = (task.range, &open.data.clock);
    let parent = range.task.filter(|_| task.has_begun).and_then(|id| open.tasks.get_mut(&id));
    if let Some(parent) = parent {
        parent.range.data.activity.suspend(clock.read(time));
    }
    let OpenCall { attribution: Some(attribution), activity, began_at, .. } = &mut range.data
    else {
        return;
    };
    // A future that was never polled did no work, unless it is a span that others were made under.
    let has_run = task.has_begun || task.has_children;
    if !has_run || !attribution.is_wanted || clock.is_outside(range.began, time) {
        return;
    }
    let (began_at, ended_at) = (*began_at, clock.read(time).max(*began_at));
    activity.resume(ended_at);
    activity.times.waiting = activity.times.waiting.min(ended_at - began_at);
    let (times, is_future) = (activity.times, matches!(range.role, Role::Future(_)));
    let self_time = if is_future { activity.self_time } else { times.waiting as i64 };
    // A thread's own time has the polls that ran on it, and not the futures that began there.
    attribution.nesting.thread = is_future;
    let attribution = attribution.clone();

    let stalls = match is_future {
        true => range.data.stalls,
        // The stalls of a start/end range that has moved to another thread are not known.
        false if task.thread != thread || thread != open.stack.thread => Stalls::default(),
        false => open.stack.data.stalls.since(range.data.stalls),
    };
    let elapsed = time - range.began;
    let call = Contribution {
        calls: 1,
        elapsed: Some(elapsed),
        total: elapsed as i64,
        time: (ended_at - began_at).saturating_sub(stalls.for_collector) as i64,
        self_time,
        stalls,
        interval: clock.interval(began_at, ended_at),
        payload: range.values().payload.map(Payload::to_f64),
        task: Some(TaskTimes { is_cancelled, ..times }),
        ..Contribution::default()
    };
    aggregate.add(&attribution, &call);
    let call =
        Contribution { self_time: self_time.saturating_sub(range.data.sampled).max(0), ..call };
    pushed::add_to_fields_and_slowest(&range, &call, &mut [], clock, aggregate);
}
