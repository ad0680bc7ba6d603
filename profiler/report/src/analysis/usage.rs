//! Adds up CPU samples and allocations.
//!
//! A sample counts as the program's time or as the profiler's overhead, by the code that it has
//! found. So it waits in a queue until that code has a name.

use super::aggregate::Aggregate;
use super::call::{Contribution, Cost};
use super::counted;
use super::origin::Origin;
use super::pushed;
use crate::event::{Amount, Code, Location, Owner, Time, Usage};
use crate::tracker::OpenRanges;
use std::collections::VecDeque;

/// How many of the latest samples wait even if they have names, because their calls may yet record
/// fields.
const KEPT_OPEN: usize = 1024;

/// The samples of one process that are in no totals yet, the oldest first, with their nanoseconds.
#[derive(Clone, Default)]
pub struct Waiting(VecDeque<(Origin, &'static Code, u64)>);

impl Waiting {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the oldest samples to the totals, up to the first that has no name or is among the
    /// latest `kept`.
    pub fn settle_named(&mut self, kept: usize, aggregate: &mut Aggregate) {
        let old = self.0.iter().take(self.0.len().saturating_sub(kept));
        let named = old.take_while(|(_, code, _)| code.location.get().is_some()).count();
        self.0.drain(..named).for_each(|sample| settle(&sample, aggregate));
        self.0.shrink_to(2 * kept);
    }

    /// Adds every sample to the totals, whether it has a name or not.
    pub fn add_all_to(&self, aggregate: &mut Aggregate) {
        self.0.iter().for_each(|sample| settle(sample, aggregate));
    }
}

pub fn add(
    open: &mut OpenRanges<Aggregate>,
    usage: &Usage<'_>,
    time: Time,
    aggregate: &mut Aggregate,
) {
    let stack = &mut open.stack;
    let depth = stack.ranges.len().saturating_sub(usage.inner as usize);
    let owner = pushed::enclosing(&stack.ranges[..depth]).cloned();
    let counted = match usage.path {
        [] => None,
        path => counted::attribute(stack, path, owner.as_ref(), aggregate).pop(),
    };
    match usage.amount {
        Amount::Cpu { nanos, code, .. } => {
            let origin = Origin::of(open, counted.as_ref(), time, aggregate);
            open.data.samples.0.extend(origin.is_wanted.then_some((origin, code, nanos)));
            open.data.samples.settle_named(KEPT_OPEN, aggregate);
        }
        Amount::Allocations(allocations) => {
            let contribution = Contribution { allocations, ..Contribution::default() };
            match counted.as_ref().or(owner.as_ref()) {
                Some(attribution) => aggregate.add(attribution, &contribution),
                None if aggregate.wants(None) => aggregate.usages.outside.add(&contribution, false),
                None => {}
            }
            // The totals of a call's fields get these when the call ends.
            if let (None, Some(range)) = (counted, stack.ranges[..depth].last_mut()) {
                range.data.allocations += allocations;
            }
        }
    }
}

fn settle(&(ref origin, code, nanos): &(Origin, &'static Code, u64), aggregate: &mut Aggregate) {
    let location = code.location.get().copied().unwrap_or(Location::UNKNOWN);
    let cost = match location.owner {
        Owner::Profiler => Cost { overhead: nanos, ..Cost::default() },
        _ => Cost { cpu: nanos, ..Cost::default() },
    };
    origin.charge(cost, aggregate);
    let (usages, path) = (&mut aggregate.usages, origin.placement.map(|own| own.path));
    if path.is_none() {
        usages.outside.add_cost(cost, true);
    }
    let sum = usages.hot_spots.entry((path, location)).or_default();
    *sum = sum.saturating_add(nanos);
}
