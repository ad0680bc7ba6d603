//! Adds up the calls that were only counted, and the time that samples have found in them.
//!
//! The *owner* of a counted call is the timed range around it. Sampled time is moved out of the
//! owner's self time, so the self times of a thread still add up to its wall time.

use super::aggregate::{Aggregate, Attribution};
use super::call::Contribution;
use super::clock::ProcessClock;
use super::open::Stack;
use super::pushed;
use crate::event::{Counted, PathStep, SAMPLE_INTERVAL, Shed, Time};

pub fn add(
    stack: &mut Stack,
    counted: &Counted<'_>,
    time: Time,
    clock: &ProcessClock,
    aggregate: &mut Aggregate,
) {
    let around = &stack.ranges[..stack.ranges.len().saturating_sub(counted.inner as usize)];
    let owner_at = around.iter().rposition(|range| range.data.attribution.is_some());
    let owner = pushed::enclosing(around).cloned();
    let path = attribute(stack, counted.path, owner.as_ref(), aggregate);
    let Some((last, callers)) = path.split_last() else { return };

    let Counted { calls, payload, longest, .. } = *counted;
    let payload = Some(payload).filter(|&sum| sum != 0.0);
    let shed = counted.path.last().and_then(|step| step.shed);
    // One long poll says nothing of how long its future took.
    let longest = if last.is_shed_poll { 0 } else { longest };
    aggregate.add(last, &Contribution { payload, longest, ..Contribution::counted(calls, shed) });
    // Even with no sample, the caller's self time is uncertain by what these calls took.
    if let Some(caller) = callers.last().or(owner.as_ref()) {
        aggregate.add(caller, &Contribution { is_self_sampled: true, ..Contribution::default() });
    }
    if longest > 0 && last.slow_call.as_ref().is_some_and(|slow_call| slow_call.is_root) {
        let start = time.saturating_sub(longest).saturating_sub(clock.began);
        let call = Contribution { self_time: longest as i64, ..Contribution::lasting(longest) };
        aggregate.add_to_slowest(last, &call, || (Vec::new(), start));
    }
    if counted.nanos == 0 || !clock.is_on() {
        return;
    }

    let nanos = counted.nanos.min(i64::MAX as u64) as i64;
    let variance = (counted.error as f64).powi(2);
    let sampled = |time| Contribution {
        total: time,
        time,
        variance,
        is_estimate: true,
        ..Contribution::default()
    };
    if let Some(caller) = callers.last().filter(|_| counted.is_in_callers) {
        let own = std::slice::from_ref(last);
        return stack.data.sampled.transfer(Some(caller), own, sampled(nanos), aggregate);
    }
    stack.data.sampled.transfer(owner.as_ref(), &path, sampled(nanos), aggregate);
    if let (Some(at), Some(owner)) = (owner_at, &owner) {
        let range = &mut stack.ranges[at];
        // Samples cover a long range evenly. Whether a short range gets any is chance, so the self
        // time that they leave it is as uncertain as they are.
        if time.saturating_sub(range.began) < 4 * SAMPLE_INTERVAL {
            aggregate
                .add(owner, &Contribution { self_variance: variance, ..Contribution::default() });
        }
        if owner.slow_call.is_some() {
            let self_time = pushed::to_call(range, time, clock).self_time;
            let call = sampled(nanos.min(self_time.saturating_sub(range.data.sampled)).max(0));
            callers.iter().for_each(|one| aggregate.add_to_slowest(one, &call, Default::default));
            aggregate.add_to_slowest(last, &call.as_self_time(), Default::default);
        }
        range.data.sampled = range.data.sampled.saturating_add(nanos);
    }
    stack.data.sampled.remember(owner, path, nanos);
}

/// The attribution of each call in the path, as if they had all begun inside `owner`.
pub fn attribute(
    stack: &mut Stack,
    steps: &[PathStep],
    owner: Option<&Attribution>,
    aggregate: &mut Aggregate,
) -> Vec<Attribution> {
    let thread = stack.data.reference(stack.thread, aggregate);
    let mut path = Vec::new();
    for step in steps {
        let label = aggregate.labels.find(step.site, None, step.shed == Some(Shed::StartEnd));
        let parent = path.last().or(owner);
        let mut own = aggregate.attribute(label, thread, parent, step.is_detached);
        own.is_shed_poll = step.shed.is_some_and(Shed::is_poll);
        // A future belongs where it was made, and not where it is polled. Only the timed ones show that.
        let poller = (parent.map(|parent| parent.placement.path), label);
        if let (true, Some(&Some(known))) = (own.is_shed_poll, aggregate.polled.get(&poller)) {
            (own.placement, own.is_wanted) = known;
        }
        stack.data.enter(&mut own, path.last().or(pushed::enclosing(&stack.ranges)));
        path.push(own);
    }
    path.iter().for_each(|attribution| stack.data.leave(attribution));
    path
}
