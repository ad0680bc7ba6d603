//! Adds up the calls that were only counted, and the time that samples have found in them.
//!
//! That time is moved out of the self time of the timed range around them, so a thread's self times still
//! add up.

use super::aggregate::{Account, Aggregate};
use super::call::Call;
use super::clock::ProcessClock;
use super::stack::{Frame, Stack};
use crate::call_path::CallPath;
use crate::event::{Counted, Role, SAMPLE_GAP, Time};

/// Adds sampled time to the tree of one slow call, as self time of the last of `accounts`.
fn add_to_slowest(accounts: &[Account], call: Call, aggregate: &mut Aggregate) {
    let own = Call { self_time: call.time, self_variance: call.variance, ..call };
    for (at, account) in accounts.iter().enumerate() {
        let call = if at + 1 == accounts.len() { &own } else { &call };
        aggregate.add_to_slowest(account, call, [&Vec::new(); 2], 0);
    }
}

impl Stack {
    pub fn add_counted(
        &mut self,
        path: &'static CallPath,
        counted: Counted,
        time: Time,
        clock: &ProcessClock,
        aggregate: &mut Aggregate,
    ) {
        let (depth, slot) = (self.frames.len(), self.slot(aggregate));
        let around = &self.frames[..depth.saturating_sub(counted.inner as usize)];
        let owner_at = around.iter().rposition(|frame| frame.account.is_some());
        let owner = owner_at.and_then(|at| self.frames[at].account.clone());
        // As open ranges, the calls learn which of them are inside another of their row.
        let mut parent = owner.clone();
        for step in path.downwards() {
            let label = aggregate.labels.find(step.site, None, false);
            parent = Some(aggregate.account(label, slot, parent.as_ref(), step.is_stray));
            let mut frame = Frame::new(step.site, Role::Caller, time, clock);
            frame.account.clone_from(&parent);
            self.push(frame);
        }
        let accounts = self.abandon(depth);
        let Some(last) = accounts.last() else { return };

        let Counted { calls, payload, longest, .. } = counted;
        let payload = Some(payload).filter(|&sum| sum != 0.0);
        aggregate
            .add(last, &Call { calls, payload, longest, is_estimate: true, ..Call::default() });
        // Even with no sample, the caller's self time is in doubt by what these calls took.
        if let Some(caller) = accounts.iter().nth_back(1).or(owner.as_ref()) {
            aggregate.add(caller, &Call { is_self_sampled: true, ..Call::default() });
        }
        if longest > 0 && last.focus.as_ref().is_some_and(|focus| focus.is_root) {
            let (elapsed, start) = (longest as i64, time.saturating_sub(longest));
            let call = Call {
                calls: 1,
                elapsed: Some(longest),
                total: elapsed,
                time: elapsed,
                self_time: elapsed,
                ..Call::default()
            };
            aggregate.add_to_slowest(
                last,
                &call,
                [&Vec::new(); 2],
                start.saturating_sub(clock.process.began),
            );
        }
        if counted.nanos == 0 || !clock.is_on() {
            return;
        }

        let (nanos, variance) =
            (counted.nanos.min(i64::MAX as u64) as i64, (counted.error as f64).powi(2));
        let sampled =
            |time| Call { total: time, time, variance, is_estimate: true, ..Call::default() };
        if let ([.., caller, _], true) = (&*accounts, counted.is_in_callers) {
            let own = &accounts[accounts.len() - 1..];
            return self.ledger.transfer(Some(caller), own, sampled(nanos), aggregate);
        }
        self.ledger.transfer(owner.as_ref(), &accounts, sampled(nanos), aggregate);
        if let (Some(at), Some(owner)) = (owner_at, &owner) {
            let frame = &mut self.frames[at];
            // Samples tile a long range. Whether a short one gets any is chance, and so is what they leave it.
            if time.saturating_sub(frame.began) < 4 * SAMPLE_GAP {
                aggregate.add(owner, &Call { self_variance: variance, ..Call::default() });
            }
            if owner.focus.is_some() {
                let call = sampled(nanos.min(frame.self_time_by(time, clock)).max(0));
                add_to_slowest(&accounts, call, aggregate);
            }
            frame.sampled = frame.sampled.saturating_add(nanos);
        }
        self.ledger.claim(owner, path, accounts, nanos);
    }
}
