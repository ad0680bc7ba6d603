//! Works out the time of each push/pop range as it ends.

use super::aggregate::{Aggregate, Attribution, Nesting};
use super::call::{Contribution, Stalls};
use super::clock::ProcessClock;
use super::open::{OpenCall, Stack};
use crate::event::{Role, SiteKind, Time};
use crate::summary::Bar;
use crate::tracker::Range;
use range_backend::Payload;

/// The attribution of the innermost of these open ranges that has one.
#[inline]
pub fn enclosing(ranges: &[Range<OpenCall>]) -> Option<&Attribution> {
    ranges.iter().rev().find_map(|range| range.data.attribution.as_ref())
}

/// Finds out in which of its totals a range that is about to be pushed is nested.
#[inline]
pub fn enter(stack: &mut Stack, role: Role, call: &mut OpenCall) {
    let (Some(attribution), outer) = (&mut call.attribution, enclosing(&stack.ranges)) else {
        return;
    };
    if let Role::Poll(_) = role {
        // A poll is no call of its row, so it can't keep one from counting.
        let thread = outer.is_some_and(|outer| outer.is_wanted);
        attribution.nesting = Nesting { thread, ..Nesting::default() };
    } else {
        stack.data.enter(attribution, outer);
    }
}

/// The call that a range amounts to if it ends at `time`.
#[inline]
pub fn to_call(range: &Range<OpenCall>, time: Time, clock: &ProcessClock) -> Contribution {
    let OpenCall { began_at, in_children, stalls, .. } = range.data;
    if range.role == Role::CountedCaller {
        // The call itself is counted elsewhere. Here it gets only the time of the ranges inside it.
        let total = in_children.saturating_add_unsigned(stalls.for_collector);
        let (time, longest) = (in_children, total as u64);
        return Contribution {
            total,
            time,
            stalls,
            longest,
            is_estimate: true,
            ..Contribution::default()
        };
    }
    let ended_at = clock.read(time).max(began_at);
    let elapsed = time.saturating_sub(range.began);
    let time = ((ended_at - began_at) as i64).saturating_sub_unsigned(stalls.for_collector);
    let is_gpu_wait = range.site.kind == SiteKind::GpuWait;
    let for_gpu = if is_gpu_wait { time.max(0) as u64 } else { stalls.for_gpu };
    Contribution {
        calls: 1,
        elapsed: Some(elapsed),
        total: elapsed as i64,
        time,
        self_time: time.saturating_sub(in_children),
        stalls: Stalls { for_gpu, ..stalls },
        interval: clock.interval(began_at, ended_at),
        payload: range.values().payload.map(Payload::to_f64),
        ..Contribution::default()
    }
}

/// Ends the range at this depth, and adds it to its totals. A poll is left to its future.
#[inline]
pub fn end(
    stack: &mut Stack,
    depth: usize,
    time: Time,
    clock: &ProcessClock,
    aggregate: &mut Aggregate,
) -> Contribution {
    let (outer, [range, inner @ ..]) = stack.ranges.split_at_mut(depth) else {
        unreachable!("the range is open")
    };
    // A range that outlives this one has been its child so far.
    let since = |began_at: u64| clock.read(time).saturating_sub(began_at);
    let overlap = inner.first().map_or(0, |inner| since(inner.data.began_at)) as i64;
    range.data.in_children = range.data.in_children.saturating_add(overlap);

    let mut call = Contribution::default();
    let Some(attribution) = &range.data.attribution else {
        let for_collector = since(range.data.began_at);
        aggregate.waited = aggregate.waited.saturating_add(for_collector);
        add_stalls(stack, depth, Stalls { for_collector, ..Stalls::default() });
        return call;
    };
    let is_poll = matches!(range.role, Role::Poll(_));
    if !is_poll {
        stack.data.leave(attribution);
    }
    if attribution.is_wanted && !clock.is_outside(range.began, time) {
        call = to_call(range, time, clock);
        stack.data.sampled.add_self_time(attribution.placement.path, call.self_time);
        if is_poll {
            // The future is one call of its row, but this thread was busy with it only now.
            let busy = Contribution {
                time: call.time,
                interval: call.interval,
                ..Contribution::default()
            };
            aggregate.add_to(attribution.groups.thread, &busy, attribution.nesting.thread);
        } else {
            aggregate.add(attribution, &call);
            let self_time = call.self_time.saturating_sub(range.data.sampled);
            let call = Contribution { self_time, is_self_sampled: range.data.sampled > 0, ..call };
            add_to_fields_and_slowest(range, &call, outer, clock, aggregate);
        }
    }
    if let Some(Range { data: parent, .. }) = outer.last_mut() {
        parent.in_children = parent.in_children.saturating_add(call.time.saturating_sub(overlap));
        parent.stalls += call.stalls;
    }
    call
}

/// Adds a call to the totals of its field values, and to the slowest calls. The caller has to
/// subtract the sampled time from `call`, because `counted` doesn't correct these totals later.
#[inline]
pub fn add_to_fields_and_slowest(
    range: &Range<OpenCall>,
    call: &Contribution,
    outer: &mut [Range<OpenCall>],
    clock: &ProcessClock,
    aggregate: &mut Aggregate,
) {
    let OpenCall { attribution: Some(attribution), credits, allocations, .. } = &range.data else {
        return;
    };
    let start = range.began.saturating_sub(clock.began);
    aggregate.add_to_slowest(attribution, call, || (range.fields().into_owned(), start));
    if let (Some(all), Some(own), Some(nanos)) =
        (&mut aggregate.waterfalls, &attribution.waterfall, call.elapsed)
    {
        let row = aggregate.labels[attribution.placement.label].row;
        let busy = call.task.filter(|task| task.polls > 0).map(|task| task.busy.max(0) as u64);
        let bar = Bar { row, depth: 0, start, nanos, busy };
        all.end(own, bar, attribution.thread.index, || range.fields().into_owned());
    }
    if !(range.values().fields.is_empty() && range.recorded.is_empty() && credits.is_empty()) {
        let row = (attribution.groups.row, aggregate.labels[attribution.placement.label].row);
        let call = &Contribution { allocations: *allocations, ..*call };
        aggregate.by_field.add(&range.fields(), row, call, credits.clone(), outer);
    }
}

/// Charges stalls to the thread, and to the ranges that are outside this depth.
#[inline]
pub fn add_stalls(stack: &mut Stack, depth: usize, stalls: Stalls) {
    if let Some(innermost) = stack.ranges[..depth].last_mut() {
        innermost.data.stalls += stalls;
    }
    stack.data.stalls += stalls;
}
