//! One thread's open push/pop ranges, and the arithmetic of each as it ends.

use super::aggregate::{Account, Aggregate, GroupId, Repeats, ThreadSlot, cost_of};
use super::by_field::{Counted, Enclosing};
use super::call::{Call, Lost};
use super::clock::ProcessClock;
use super::launches::Scope;
use super::ledger::Ledger;
use crate::event::{Fields, Id, NO_VALUES, Role, Thread, Time, Values, to_float};
use crate::site::{Meaning, Site};
use crate::write::Slice;
use rustc_hash::FxHashMap;
use std::sync::Arc;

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
    /// How much of its self time samples have found in counted calls.
    pub sampled: i64,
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
            sampled: 0,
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

    /// The time up to `time` that no child has, be that timed or sampled.
    pub fn self_time_by(&self, time: Time, clock: &ProcessClock) -> i64 {
        self.to_call(time, clock).self_time.saturating_sub(self.sampled)
    }

    /// The call that ends at `time`.
    #[inline]
    fn to_call(&self, time: Time, clock: &ProcessClock) -> Call {
        if let Role::Caller = self.role {
            let (time, lost) = (self.in_children, self.lost);
            let total = time.saturating_add_unsigned(lost.waited);
            return Call {
                total,
                time,
                lost,
                longest: total as u64,
                is_estimate: true,
                ..Call::default()
            };
        }
        let ended_at = clock.read(time).max(self.began_at);
        let elapsed = time.saturating_sub(self.began);
        let time = ((ended_at - self.began_at) as i64).saturating_sub_unsigned(self.lost.waited);
        let is_for_gpu = self.site.meaning == Meaning::DeviceWait;
        Call {
            calls: 1,
            elapsed: Some(elapsed),
            total: elapsed as i64,
            time,
            self_time: time.saturating_sub(self.in_children),
            lost: Lost {
                for_gpu: if is_for_gpu { time.max(0) as u64 } else { self.lost.for_gpu },
                ..self.lost
            },
            interval: clock.is_corrected().then_some((self.began_at, ended_at)),
            payload: self.values().payload.map(to_float),
            ..Call::default()
        }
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
    pub ledger: Ledger,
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
        let (call, lost) = match &frame.account {
            Some(account) if !account.is_wanted || clock.is_outside(frame.began, time) => {
                Default::default()
            }
            Some(account) => {
                let call = frame.to_call(time, clock);
                self.ledger.add(account.place.path, call.self_time);
                if let Role::Poll(_) = frame.role {
                    // Its future is one call, but this thread was at it only now.
                    let busy = Call { time: call.time, interval: call.interval, ..Call::default() };
                    aggregate.add_to(account.groups.thread, &busy, account.repeats.thread);
                } else {
                    aggregate.add(account, &call);
                    // Those totals have had the samples' time moved already.
                    let is_self_sampled = frame.sampled > 0;
                    let self_time = call.self_time.saturating_sub(frame.sampled);
                    let call = Call { self_time, is_self_sampled, ..call };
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
                let overhead = cost_of(frame.values(), &frame.recorded, clock);
                (call, Lost { overhead, ..Lost::default() })
            }
            None => {
                let waited = clock.read(time).saturating_sub(frame.began_at);
                aggregate.waited = aggregate.waited.saturating_add(waited);
                (Call::default(), Lost { waited, ..Lost::default() })
            }
        };
        if let Some(parent) = outer.last_mut() {
            parent.in_children =
                parent.in_children.saturating_add(call.time.saturating_sub(overlap));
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

    /// Takes away the ranges from this depth on, which count for nothing, and gives their accounts.
    pub fn abandon(&mut self, depth: usize) -> Vec<Account> {
        let frames = self.frames.split_off(depth);
        for group in frames.iter().flat_map(Frame::groups) {
            *self.open.entry(group).or_default() -= 1;
        }
        frames.into_iter().filter_map(|frame| frame.account).collect()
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
            let slot = self.slot(aggregate);
            let account = frame.account.map(|account| aggregate.adopt(old, &account, slot));
            // Its payload is in the totals that went before.
            let values = frame.values.map(|values| Box::new(Values { payload: None, ..*values }));
            let Frame { site, role, task, recorded, slice, .. } = frame;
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
