//! Keeps sampled time within the time that there was.
//!
//! Samples are a matter of chance, so they may take more from a timed range than its whole self
//! time. [`SampleLedger::scale_to_fit`] then gives the excess back.

use super::aggregate::{Aggregate, Attribution};
use super::call::Contribution;
use super::clock::ProcessClock;
use super::tree::PathId;
use crate::event::Time;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What the samples of one thread have taken from its timed ranges.
#[derive(Clone, Default)]
pub struct SampleLedger {
    /// The self time of each call path on this thread.
    self_times: FxHashMap<PathId, i64>,
    /// By the path of the timed range, so that a parent comes before its children. `None` stands
    /// for the time outside any range.
    taken: BTreeMap<Option<PathId>, Taken>,
}

/// What has been taken from the timed ranges of one call path.
#[derive(Clone)]
struct Taken {
    owner: Option<Attribution>,
    /// For each path of counted calls under the owner: its calls, and the nanoseconds that it took.
    by: BTreeMap<Vec<PathId>, (Vec<Attribution>, i64)>,
}

impl SampleLedger {
    #[inline]
    pub fn add_self_time(&mut self, path: PathId, nanos: i64) {
        let sum = self.self_times.entry(path).or_default();
        *sum = sum.saturating_add(nanos);
    }

    /// Moves the time of `call` from the self time of `owner` to that of the last call in `path`.
    pub fn transfer(
        &mut self,
        owner: Option<&Attribution>,
        path: &[Attribution],
        call: Contribution,
        aggregate: &mut Aggregate,
    ) {
        let Some((last, callers)) = path.split_last() else { return };
        callers.iter().for_each(|caller| aggregate.add_sampled(caller, &call));
        aggregate.add_sampled(last, &call.as_self_time());
        self.add_self_time(last.placement.path, call.time);
        if let Some(owner) = owner {
            let loss = Contribution {
                self_time: -call.time,
                is_self_sampled: true,
                ..Contribution::default()
            };
            aggregate.add(owner, &loss);
            self.add_self_time(owner.placement.path, -call.time);
        }
    }

    /// Notes a transfer, so that part of it can be undone.
    pub fn remember(&mut self, owner: Option<Attribution>, path: Vec<Attribution>, nanos: i64) {
        // The tree of a slow call must not be kept alive.
        let plain = |attribution| Attribution { slow_call: None, ..attribution };
        let taken = self.taken.entry(owner.as_ref().map(|owner| owner.placement.path));
        let taken = taken.or_insert(Taken { owner: owner.map(plain), by: BTreeMap::new() });
        let key = path.iter().map(|call| call.placement.path).collect();
        let (_, sum) = taken.by.entry(key).or_insert((path.into_iter().map(plain).collect(), 0));
        *sum = sum.saturating_add(nanos);
    }

    /// Gives back to each timed path what samples have taken beyond its self time, and keeps the
    /// thread within the wall time up to `now`. The thread must have no open range.
    pub fn scale_to_fit(mut self, clock: &ProcessClock, now: Time, aggregate: &mut Aggregate) {
        while let Some((owner_path, Taken { owner, by })) = self.taken.pop_first() {
            let mut taken = by.values().map(|(_, nanos)| i128::from(*nanos)).sum::<i128>();
            let all_self_times = || self.self_times.values().copied().map(i128::from).sum::<i128>();
            let left = match owner_path {
                Some(path) => self.self_times.get(&path).map_or(0, |&left| left.into()),
                None => i128::from(clock.elapsed(now)) - all_self_times(),
            };
            let mut excess = (-left).clamp(0, taken);
            for (path, nanos) in by.into_values() {
                let share = excess * i128::from(nanos) / taken.max(1);
                (excess, taken) = (excess - share, taken - i128::from(nanos));
                let time = -share as i64;
                let total = if clock.process.range_cost.is_some() { 0 } else { time };
                let call = Contribution { total, time, ..Contribution::default() };
                self.transfer(owner.as_ref(), &path, call, aggregate);
            }
        }
    }
}
