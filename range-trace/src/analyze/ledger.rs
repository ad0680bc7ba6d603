//! Keeps sampled time within the time that there was.
//!
//! Samples are a matter of chance, and may claim more than the timed range around them has.
//! [`Ledger::settle`] then scales them down to fit.

use super::aggregate::{Account, Aggregate};
use super::call::Call;
use super::clock::ProcessClock;
use super::tree::PathId;
use crate::call_path::CallPath;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What the samples of one thread have taken from its timed ranges.
#[derive(Clone, Default)]
pub struct Ledger {
    /// Each path's self time on this thread.
    self_times: FxHashMap<PathId, i64>,
    /// By the path of the timed range, which comes before the paths under it. `None` is the time outside any.
    claims: BTreeMap<Option<PathId>, Claims>,
}

#[derive(Clone)]
struct Claims {
    owner: Option<Account>,
    /// By the id of a [`CallPath`]: the accounts from the owner down, and the time taken.
    paths: BTreeMap<u64, (Vec<Account>, i64)>,
}

impl Ledger {
    #[inline]
    pub fn add(&mut self, path: PathId, self_time: i64) {
        let sum = self.self_times.entry(path).or_default();
        *sum = sum.saturating_add(self_time);
    }

    /// Remembers what a path has taken from `owner`.
    pub fn claim(
        &mut self,
        owner: Option<Account>,
        path: &CallPath,
        accounts: Vec<Account>,
        nanos: i64,
    ) {
        let unfocused = |account| Account { focus: None, ..account };
        let claims = self.claims.entry(owner.as_ref().map(|owner| owner.place.path));
        let claims =
            claims.or_insert(Claims { owner: owner.map(unfocused), paths: BTreeMap::new() });
        let new = || (accounts.into_iter().map(unfocused).collect(), 0);
        let (_, taken) = claims.paths.entry(path.id).or_insert_with(new);
        *taken = taken.saturating_add(nanos);
    }

    /// Moves the time of `call` from `owner` to the last of `accounts`.
    pub fn transfer(
        &mut self,
        owner: Option<&Account>,
        accounts: &[Account],
        call: Call,
        aggregate: &mut Aggregate,
    ) {
        let Some((last, above)) = accounts.split_last() else { return };
        above.iter().for_each(|account| aggregate.add(account, &call));
        aggregate.add(last, &Call { self_time: call.time, self_variance: call.variance, ..call });
        self.add(last.place.path, call.time);
        if let Some(owner) = owner {
            aggregate.add(
                owner,
                &Call { self_time: -call.time, is_self_sampled: true, ..Call::default() },
            );
            self.add(owner.place.path, -call.time);
        }
    }

    /// Gives back to each timed path what samples have taken beyond its self time, and keeps the thread
    /// within the wall time. No range may be open.
    pub fn settle(mut self, clock: &ProcessClock, aggregate: &mut Aggregate) {
        while let Some((path, Claims { owner, paths })) = self.claims.pop_first() {
            let mut taken = paths.values().map(|(_, nanos)| i128::from(*nanos)).sum::<i128>();
            let left = match path {
                Some(path) => self.self_times.get(&path).map_or(0, |&left| left.into()),
                None => {
                    i128::from(clock.elapsed())
                        - self.self_times.values().copied().map(i128::from).sum::<i128>()
                }
            };
            let mut excess = (-left).clamp(0, taken);
            for (accounts, nanos) in paths.into_values() {
                let share = excess * i128::from(nanos) / taken.max(1);
                (excess, taken) = (excess - share, taken - i128::from(nanos));
                let time = -share as i64;
                // A recorder that measured its own cost stored its totals as they are.
                let total = if clock.process.range_cost == 0 { time } else { 0 };
                self.transfer(
                    owner.as_ref(),
                    &accounts,
                    Call { total, time, ..Call::default() },
                    aggregate,
                );
            }
        }
    }
}
