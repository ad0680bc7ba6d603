//! An open start/end range or future. Either belongs to no one thread, and may have children on any.

use super::aggregate::{Account, Aggregate};
use super::call::{Call, Lost, TaskTimes};
use super::clock::ProcessClock;
use super::launches::Scope;
use super::stack::Frame;
use crate::event::{Fields, Id, ThreadKey, Time, Values, to_float};
use crate::site::Site;
use crate::write::Slice;
use std::sync::Arc;

#[derive(Clone)]
pub struct Task {
    pub site: &'static Site,
    pub is_future: bool,
    pub account: Account,
    /// The nearest task that it belongs to.
    pub parent: Option<Id>,
    /// Where the timeline's arrow to it comes from.
    pub origin: Origin,
    /// The thread that it began on, or was made on.
    pub thread: ThreadKey,
    pub values: Values,
    /// The fields that it got after it was made.
    pub recorded: Fields,
    pub slice: Slice,
    /// It gets this when it first launches work on a GPU.
    pub scope: Option<Arc<Scope>>,
    /// When it was made, until it begins.
    pub began: Time,
    pub has_begun: bool,
    pub has_children: bool,
    pub last_poll_ended: Option<Time>,
    /// Within a future's polls. A start/end range has here what its thread had lost when it began.
    pub lost: Lost,
    /// By the [`ProcessClock`], as is `idle_since`.
    began_at: u64,
    /// How many of its polls and children are running, and since when none has been.
    running: u32,
    idle_since: u64,
    times: TaskTimes,
    self_time: i64,
    /// How much of that samples have found in counted calls.
    sampled: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Nowhere,
    /// The push/pop range that it was made in.
    Pushed,
    /// The range of `parent =`.
    Task(Id),
}

impl Task {
    pub fn new(
        site: &'static Site,
        account: Account,
        thread: ThreadKey,
        time: Time,
        clock: &ProcessClock,
    ) -> Self {
        let now = clock.read(time);
        Self {
            site,
            is_future: false,
            account,
            parent: None,
            origin: Origin::Nowhere,
            thread,
            values: Values::default(),
            recorded: Vec::new(),
            slice: Slice::Absent,
            scope: None,
            began: time,
            has_begun: false,
            has_children: false,
            last_poll_ended: None,
            lost: Lost::default(),
            began_at: now,
            running: 0,
            idle_since: now,
            times: TaskTimes::default(),
            self_time: 0,
            sampled: 0,
        }
    }

    /// Makes `time` its beginning, with nothing added up yet.
    pub fn restart(&mut self, time: Time, clock: &ProcessClock) {
        self.began = time;
        self.began_at = clock.read(time);
        self.idle_since = self.began_at;
        self.last_poll_ended = self.last_poll_ended.map(|_| time);
        self.lost = Lost::default();
        self.times = TaskTimes::default();
        (self.self_time, self.sampled) = (0, 0);
    }

    /// One of its polls or children begins.
    pub fn wake(&mut self, now: u64) {
        if self.running == 0 {
            self.times.waiting =
                self.times.waiting.saturating_add(now.saturating_sub(self.idle_since));
        }
        self.running += 1;
    }

    /// One ends.
    pub fn rest(&mut self, now: u64) {
        self.running = self.running.saturating_sub(1);
        self.idle_since = now;
    }

    pub fn add_poll(&mut self, poll: &Call, is_repeat: bool, sampled: i64, ended: Time) {
        self.sampled = self.sampled.saturating_add(sampled);
        self.times.polls += poll.calls;
        self.times.busy = self.times.busy.saturating_add(poll.time);
        if !is_repeat {
            self.times.busy_outermost = self.times.busy_outermost.saturating_add(poll.time);
        }
        self.self_time = self.self_time.saturating_add(poll.self_time);
        self.lost += poll.lost;
        self.last_poll_ended = Some(ended);
    }

    /// Adds it up, with `lost` as what went on recording within it.
    pub fn end(mut self, time: Time, lost: Lost, clock: &ProcessClock, aggregate: &mut Aggregate) {
        if !self.account.is_wanted || clock.is_outside(self.began, time) {
            return;
        }
        let ended_at = clock.read(time).max(self.began_at);
        self.wake(ended_at);
        let elapsed = time - self.began;
        let gross = ended_at - self.began_at;
        self.times.waiting = self.times.waiting.min(gross);
        let call = Call {
            calls: 1,
            elapsed: Some(elapsed),
            total: elapsed as i64,
            time: gross.saturating_sub(lost.waited) as i64,
            self_time: if self.is_future { self.self_time } else { self.times.waiting as i64 },
            lost,
            interval: clock.is_corrected().then_some((self.began_at, ended_at)),
            payload: self.values.payload.map(to_float),
            task: Some(self.times),
            ..Call::default()
        };
        // A thread's own time has the polls that ran on it, and not the lives that began there.
        self.account.repeats.thread = self.is_future;
        aggregate.add(&self.account, &call);
        // The totals above have had the samples' time moved already.
        let call = Call { self_time: call.self_time.saturating_sub(self.sampled).max(0), ..call };
        let fields = [&self.values.fields, &self.recorded];
        aggregate.add_to_slowest(
            &self.account,
            &call,
            fields,
            self.began.saturating_sub(clock.process.began),
        );
        let row = (self.account.groups.row, aggregate.labels[self.account.place.label].row);
        aggregate.by_field.add(fields, row, &call, Vec::new(), &mut [] as &mut [Frame]);
    }
}
