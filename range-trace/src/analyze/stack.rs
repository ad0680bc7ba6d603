//! One thread's open push/pop ranges, and the arithmetic of each as it ends.
//!
//! A sample stands for the calls of its site that were only counted. Its time is multiplied by their
//! number, but not the part of it that went on ranges which are recorded whole: those add their own
//! exact time to whichever counted call they are inside.

use super::aggregate::{Account, Aggregate, GroupId, Repeats, ThreadSlot, cost_of};
use super::by_field::{Counted, Enclosing};
use super::call::{Call, Lost};
use super::clock::ProcessClock;
use super::launches::Scope;
use crate::event::{Fields, Id, NO_VALUES, Role, Thread, Time, Untimed, Values, to_float};
use crate::site::{Meaning, Site};
use crate::write::Slice;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A sample is seldom run, so it meets cold caches and branches. That adds about this much of a
/// whole range's cost to its time, until the samples of the very shortest sites say how much.
const COLD_PERCENT: u64 = 60;

/// A site whose samples take less than this much of that cost can't be told from one that takes no
/// time. Its own time is left in its caller's, as it would be if it were inlined.
const RESOLUTION_PERCENT: u64 = 140;

/// No sample adds more than this share of the run so far. One that the system interrupted would
/// otherwise be multiplied by thousands.
const MOST_SHARE_OF_SAMPLE: u64 = 200;
/// But each may add the cost of this many ranges, which is more than the usual gap between samples.
const LEAST_BUDGET: u64 = 4096;

/// A counted call that has been seen to last this many nanoseconds is taken to be timed.
const LONG: u64 = 1_000_000;

/// An open push/pop range.
#[derive(Clone)]
pub struct Frame {
    pub site: &'static Site,
    pub role: Role,
    pub began: Time,
    /// `None` for a wait, which is in no row.
    pub account: Option<Account>,
    /// The nearest future or start/end range that it belongs to.
    pub task: Option<Id>,
    pub values: Option<Box<Values>>,
    /// The fields that it got after it began.
    pub recorded: Fields,
    pub slice: Slice,
    /// It gets this when it first launches work on a GPU.
    pub scope: Option<Arc<Scope>>,
    /// By the [`ProcessClock`].
    began_at: u64,
    in_children: i64,
    /// Within it so far.
    lost: Lost,
    /// How much of it has gone on ranges that are recorded whole.
    in_whole_ranges: u64,
    counted: Vec<Counted>,
}

impl Frame {
    #[inline]
    pub fn new(site: &'static Site, role: Role, began: Time, clock: &ProcessClock) -> Self {
        Self {
            site,
            role,
            began,
            account: None,
            task: None,
            values: None,
            recorded: Vec::new(),
            slice: Slice::Absent,
            scope: None,
            began_at: clock.read(began),
            in_children: 0,
            lost: Lost::default(),
            in_whole_ranges: 0,
            counted: Vec::new(),
        }
    }

    #[inline]
    pub fn values(&self) -> &Values {
        self.values.as_deref().unwrap_or(&NO_VALUES)
    }

    /// The groups in which it keeps the ranges inside it from counting twice.
    #[inline]
    fn groups(&self) -> impl Iterator<Item = GroupId> + use<> {
        let account = self
            .account
            .as_ref()
            .filter(|account| account.is_wanted && !matches!(self.role, Role::Poll(_)));
        let groups = account.map(|account| (account.groups.row, account.groups.category));
        groups
            .into_iter()
            .flat_map(|(row, category)| [row].into_iter().chain(category.into_iter().flatten()))
    }

    /// The call that ends at `time`, what recording it cost, and how much of it is known exactly.
    /// `is_too_short` is for a sampled site that is below the [resolution](RESOLUTION_PERCENT).
    #[inline]
    fn to_call(
        &self,
        time: Time,
        lasted: u64,
        is_too_short: bool,
        cold_percent: u64,
        clock: &ProcessClock,
    ) -> (Call, u64, u64) {
        let costs = clock.process.costs;
        let ended_at = clock.read(time).max(self.began_at);
        let elapsed = time.saturating_sub(self.began);
        let mut gross = ended_at - self.began_at;
        let mut cost = cost_of(self.values(), &self.recorded, clock);
        let mut inside = costs.inside;
        let mut exact = gross.saturating_add(cost.saturating_sub(inside));
        let mut call = Call {
            calls: 1,
            elapsed: Some(elapsed),
            total: elapsed,
            lost: self.lost,
            interval: Some((self.began_at, ended_at)),
            payload: self.values().payload.map(to_float),
            ..Call::default()
        };
        match self.role {
            Role::Call { .. } | Role::Poll(_) => {}
            Role::Sample(Untimed { calls, payload }) => {
                let budget = (clock.elapsed() / MOST_SHARE_OF_SAMPLE)
                    .max(LEAST_BUDGET.saturating_mul(costs.range));
                let own = gross.saturating_sub(self.in_whole_ranges);
                call.each = own
                    .saturating_sub(costs.range.saturating_mul(cold_percent) / 100)
                    .min(budget / calls.max(1));
                call.each *= u64::from(!is_too_short);
                call.untimed = calls;
                call.total = call.total.saturating_add(calls * call.each);
                call.payload = call.payload.map(|own| own + payload);
                call.is_estimate = calls > 0;
                gross = gross.saturating_add(calls * call.each);
                let each = if is_too_short { costs.counted } else { costs.framed };
                cost = cost.saturating_add((calls as f64 * each) as u64);
                exact = self.in_whole_ranges;
            }
            Role::Caller => {
                let known =
                    Some(clock.within(lasted, time).max(elapsed)).filter(|&nanos| nanos >= LONG);
                let began_at =
                    known.map(|nanos| clock.read(time.saturating_sub(nanos)).min(ended_at));
                gross =
                    began_at.map_or(0, |began_at| ended_at - began_at).max(self.in_whole_ranges);
                call = Call {
                    calls: 0,
                    elapsed: known,
                    total: known.unwrap_or(gross),
                    is_estimate: true,
                    ..call
                };
                call.interval = began_at.map(|began_at| (began_at, ended_at));
                inside = 0;
                exact = gross;
            }
        }
        let overhead =
            if clock.is_corrected() { self.lost.overhead.saturating_add(inside) } else { 0 };
        call.interval = call.interval.filter(|_| clock.is_corrected());
        call.time = (gross as i64)
            .saturating_sub_unsigned(self.lost.waited)
            .saturating_sub_unsigned(overhead);
        if is_too_short && (call.untimed > 0 || call.elapsed.is_none()) {
            call.time = self.in_children;
        }
        call.self_time = call.time.saturating_sub(self.in_children);
        if self.site.meaning == Meaning::DeviceWait {
            call.lost.for_gpu = call.time.max(0) as u64;
        }
        (call, cost, exact)
    }
}

impl Enclosing for Frame {
    fn row_with(&self, field: &(&'static str, crate::value::Value)) -> Option<GroupId> {
        let has_it = self.recorded.contains(field) || self.values().fields.contains(field);
        self.account.as_ref().filter(|_| has_it).map(|account| account.groups.row)
    }

    fn counted(&mut self) -> &mut Vec<Counted> {
        &mut self.counted
    }
}

/// Where a site's samples on one thread go, and the sums that give their mean.
#[derive(Clone)]
struct Sampled {
    account: Account,
    parent: Option<Account>,
    calls: u64,
    nanos: u64,
    /// A running mean of the samples' own times, in percent of a range's cost.
    recent: u64,
}

#[derive(Clone, Default)]
pub struct Stack {
    pub thread: Thread,
    slot: Option<ThreadSlot>,
    /// The innermost is last.
    pub frames: Vec<Frame>,
    /// How many of those are in each group.
    open: FxHashMap<GroupId, u32>,
    /// The time of its last event.
    pub latest: Time,
    /// When its last push/pop range ended.
    pub popped: Time,
    /// All that this thread has lost.
    pub lost: Lost,
    /// By the site's index.
    sampled: FxHashMap<usize, Sampled>,
    /// 256 times a running mean that takes the place of [`COLD_PERCENT`].
    cold: Option<u64>,
}

impl Stack {
    #[inline]
    pub fn slot(&mut self, aggregate: &mut Aggregate) -> ThreadSlot {
        *self.slot.get_or_insert_with(|| aggregate.add_thread(&self.thread))
    }

    pub fn rename(&mut self, thread: &Thread, aggregate: &mut Aggregate) {
        self.thread.os_id = thread.os_id.or(self.thread.os_id);
        self.thread.name = thread.name.clone().or(self.thread.name.take());
        if let Some(known) = self.slot.and_then(|slot| aggregate.threads.get_mut(slot as usize)) {
            known.clone_from(&self.thread);
        }
    }

    /// The innermost range that can be a parent.
    #[inline]
    pub fn innermost(&self) -> Option<&Frame> {
        self.frames.iter().rfind(|frame| frame.account.is_some())
    }

    #[inline]
    pub fn push(&mut self, mut frame: Frame) {
        let mut is_open = [false; 3];
        for (is_open, group) in is_open.iter_mut().zip(frame.groups()) {
            let count = self.open.entry(group).or_default();
            *is_open = *count > 0;
            *count += 1;
        }
        if let Some(account) = &mut frame.account {
            let [row, category @ ..] = is_open;
            let around = self.innermost().and_then(|around| around.account.as_ref());
            account.repeats =
                Repeats { row, category, thread: around.is_some_and(|around| around.is_wanted) };
        }
        self.frames.push(frame);
    }

    /// Ends the range at this depth, and adds it up unless it is a poll.
    #[inline]
    pub fn pop(
        &mut self,
        depth: usize,
        time: Time,
        lasted: u64,
        clock: &ProcessClock,
        aggregate: &mut Aggregate,
    ) -> Call {
        let (outer, [frame, inner @ ..]) = self.frames.split_at_mut(depth) else {
            unreachable!("the range is open")
        };
        // A range that outlives this one has been inside it so far.
        let overlap =
            inner.first().map_or(0, |inner| clock.read(time).saturating_sub(inner.began_at)) as i64;
        frame.in_children = frame.in_children.saturating_add(overlap);
        for group in frame.groups() {
            *self.open.entry(group).or_default() -= 1;
        }
        let (call, lost, exact) = match &frame.account {
            Some(account) if !account.is_wanted || clock.is_outside(frame.began, time) => {
                Default::default()
            }
            Some(account) => {
                let sampled = matches!(frame.role, Role::Sample(_) | Role::Caller)
                    .then(|| self.sampled.get(&frame.site.index))
                    .flatten();
                let is_too_short =
                    sampled.is_some_and(|sampled| sampled.recent < RESOLUTION_PERCENT);
                let (call, cost, exact) = frame.to_call(
                    time,
                    lasted,
                    is_too_short,
                    self.cold.map_or(COLD_PERCENT, |cold| cold / 256),
                    clock,
                );
                if let Role::Poll(_) = frame.role {
                    // Its future is one call, but this thread was at it only now.
                    let busy = Call { time: call.time, interval: call.interval, ..Call::default() };
                    aggregate.add_to(account.groups.thread, &busy, account.repeats.thread);
                } else {
                    aggregate.add(account, &call);
                    let fields = [&frame.values().fields, &frame.recorded];
                    aggregate.add_to_slowest(
                        account,
                        &call,
                        fields,
                        frame.began.saturating_sub(clock.process.began),
                    );
                    if frame.values.is_some()
                        || !frame.recorded.is_empty()
                        || !frame.counted.is_empty()
                    {
                        let row = (account.groups.row, aggregate.labels[account.place.label].row);
                        aggregate.by_field.add(fields, row, &call, frame.counted.clone(), outer);
                    }
                }
                if let Role::Sample(_) = frame.role {
                    let own =
                        time.saturating_sub(frame.began).saturating_sub(frame.in_whole_ranges);
                    // An interrupt must not lift a site above the resolution for long.
                    let percent = (own.saturating_mul(100) / clock.process.costs.range.max(1))
                        .min(16 * RESOLUTION_PERCENT);
                    if is_too_short && percent < 3 * RESOLUTION_PERCENT {
                        self.cold =
                            Some(self.cold.unwrap_or(256 * COLD_PERCENT) * 255 / 256 + percent);
                    }
                    let old = self.sampled.get(&frame.site.index);
                    let weight = call.untimed.max(1);
                    let sampled = Sampled {
                        account: account.clone(),
                        parent: outer.last().and_then(|parent| parent.account.clone()),
                        calls: old.map_or(0, |old| old.calls) + weight,
                        nanos: old.map_or(0, |old| old.nanos).saturating_add(weight * call.each),
                        recent: old.map_or(percent.min(2 * RESOLUTION_PERCENT), |old| {
                            (31 * old.recent + percent) / 32
                        }),
                    };
                    self.sampled.insert(frame.site.index, sampled);
                }
                (call, Lost { overhead: cost, ..Lost::default() }, exact)
            }
            None => {
                let waited = clock.read(time).saturating_sub(frame.began_at);
                aggregate.waited = aggregate.waited.saturating_add(waited);
                (Call::default(), Lost { waited, ..Lost::default() }, waited)
            }
        };
        if let Some(parent) = outer.last_mut() {
            parent.in_children =
                parent.in_children.saturating_add(call.time.saturating_sub(overlap));
            parent.in_whole_ranges = parent.in_whole_ranges.saturating_add(exact);
            parent.lost += call.lost;
        }
        self.lose(lost, depth, aggregate);
        match depth + 1 == self.frames.len() {
            true => self.frames.truncate(depth),
            false => drop(self.frames.remove(depth)),
        }
        call
    }

    /// Books what an event cost to the ranges that are outside this depth.
    #[inline]
    pub fn lose(&mut self, lost: Lost, depth: usize, aggregate: &mut Aggregate) {
        if let Some(innermost) = self.frames[..depth].last_mut() {
            innermost.lost += lost;
        }
        self.lost += lost;
        aggregate.overhead = aggregate.overhead.saturating_add(lost.overhead);
    }

    /// Adds counted calls where the site's last sample went, at the mean of its samples.
    pub fn add_untimed(
        &mut self,
        site: &'static Site,
        untimed: Untimed,
        aggregate: &mut Aggregate,
    ) {
        let sampled = self.sampled.get(&site.index).cloned().unwrap_or_else(|| {
            let label = aggregate.labels.find(site, None, false);
            let slot = self.slot(aggregate);
            Sampled {
                account: aggregate.account(label, slot, None),
                parent: None,
                calls: 1,
                nanos: 0,
                recent: 0,
            }
        });
        let each = sampled.nanos / sampled.calls;
        let total = untimed.calls.saturating_mul(each);
        let payload = Some(untimed.payload).filter(|&sum| sum != 0.0);
        let time = total as i64;
        let call = Call {
            untimed: untimed.calls,
            each,
            total,
            time,
            self_time: time,
            payload,
            is_estimate: true,
            ..Call::default()
        };
        aggregate.add(&sampled.account, &call);
        sampled.parent.inspect(|parent| {
            aggregate.add(parent, &Call { self_time: time.saturating_neg(), ..Call::default() })
        });
    }

    /// Moves to `aggregate` from `old`. The open ranges begin again at `time`.
    pub fn restart(
        &mut self,
        time: Time,
        clock: &ProcessClock,
        old: &Aggregate,
        aggregate: &mut Aggregate,
    ) {
        let frames = std::mem::take(&mut self.frames);
        *self = Self { thread: std::mem::take(&mut self.thread), ..Self::default() };
        for frame in frames {
            let role = if let Role::Sample(_) = frame.role { Role::PLAIN } else { frame.role };
            let slot = self.slot(aggregate);
            let account = frame.account.map(|account| aggregate.adopt(old, &account, slot));
            // Its payload is in the totals that went before.
            let values = frame.values.map(|values| Box::new(Values { payload: None, ..*values }));
            let Frame { site, task, recorded, slice, .. } = frame;
            self.push(Frame {
                account,
                task,
                values,
                recorded,
                slice,
                ..Frame::new(site, role, time, clock)
            });
        }
    }
}
