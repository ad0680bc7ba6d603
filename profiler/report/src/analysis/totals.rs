//! The sums over some calls, in nanoseconds.

use super::call::{Contribution, Cost};
use super::coverage::Coverage;
use super::histogram::Histogram;
use crate::event::{Allocations, SAMPLE_INTERVAL, Shed};
use crate::summary::Row;
use std::time::Duration;

/// Most fields become the field of [`Row`] that has the same name. The sums have 128 bits, because
/// 10,000 open connections reach 2^64 ns in three weeks.
#[derive(Clone, Default)]
pub struct Totals {
    pub calls: u64,
    total: i128,
    self_time: i128,
    pub time: i128,
    max: u64,
    pub times: Histogram,
    /// The sum of the lengths of the calls' intervals, and how much time they cover together.
    lengths: i128,
    coverage: Coverage,
    /// The sum of the payloads, and the time of the calls that had one.
    payload: Option<(f64, i128)>,
    pub is_estimated: bool,
    /// Whether any of the calls were counted and not timed.
    has_counted: bool,
    /// Whether any of them had counted calls inside, whose sampled time came out of its self time.
    is_self_sampled: bool,
    variance: f64,
    self_variance: f64,
    /// Whether these are detached calls inside other calls of their row, which have their `time`.
    pub has_time_elsewhere: bool,
    has_tasks: bool,
    /// A program may have many rows, and most have none of these.
    extras: Option<Box<Extras>>,
}

#[derive(Clone, Copy, Default)]
struct Extras {
    polls: u64,
    busy: i128,
    busy_outermost: i128,
    waiting: i128,
    waiting_cancelled: i128,
    waited_for_gpu: i128,
    /// The overhead as an earlier recorder has estimated it.
    estimated_overhead: i128,
    gpu: Charged,
    cpu: Charged,
    overhead: Charged,
    allocations: Allocations,
    /// How many of the calls were shed, and how many of those were futures or start/end ranges.
    shed_calls: u64,
    shed_tasks: u64,
    /// Whether polls of timed futures were shed, and so have passed for waiting.
    has_shed_polls: bool,
}

impl Extras {
    fn merge(&mut self, other: &Self) {
        self.polls += other.polls;
        self.busy += other.busy;
        self.busy_outermost += other.busy_outermost;
        self.waiting += other.waiting;
        self.waiting_cancelled += other.waiting_cancelled;
        self.waited_for_gpu += other.waited_for_gpu;
        self.estimated_overhead += other.estimated_overhead;
        self.gpu.merge(other.gpu);
        self.cpu.merge(other.cpu);
        self.overhead.merge(other.overhead);
        self.allocations += other.allocations;
        self.shed_calls += other.shed_calls;
        self.shed_tasks += other.shed_tasks;
        self.has_shed_polls |= other.has_shed_polls;
    }
}

/// One kind of [`Cost`].
#[derive(Clone, Copy, Default)]
struct Charged {
    all: i128,
    /// The part that no range inside the calls has caused.
    own: i128,
}

impl Charged {
    fn add(&mut self, nanos: u64, is_own: bool) {
        self.merge(Self { all: nanos.into(), own: i128::from(nanos) * i128::from(is_own) });
    }

    fn merge(&mut self, other: Self) {
        self.all += other.all;
        self.own += other.own;
    }
}

impl Totals {
    /// `is_nested` says that the call is inside another call on its thread that these totals will
    /// get.
    #[inline]
    pub fn add(&mut self, call: &Contribution, is_nested: bool) {
        self.calls += call.calls;
        self.total += i128::from(call.total);
        self.self_time += i128::from(call.self_time);
        if let Some(elapsed) = call.elapsed {
            self.max = self.max.max(elapsed);
            self.times.add(elapsed, 1);
        }
        if call.is_estimate || call.is_self_sampled || call.self_variance > 0.0 {
            self.add_estimate(call, is_nested);
        }
        if !is_nested {
            self.time += i128::from(call.time);
            if call.stalls.overhead | call.stalls.for_gpu != 0 {
                let extras = self.extras.get_or_insert_default();
                extras.estimated_overhead += i128::from(call.stalls.overhead);
                extras.waited_for_gpu += i128::from(call.stalls.for_gpu);
            }
            if let Some((began, ended)) = call.interval {
                self.lengths += i128::from(ended.saturating_sub(began));
                self.coverage.add(began, ended);
                self.has_tasks |= call.task.is_some();
            }
        }
        if let Some(task) = call.task {
            let extras = self.extras.get_or_insert_default();
            extras.polls += task.polls;
            extras.busy += i128::from(task.busy);
            extras.busy_outermost += i128::from(task.busy_outermost);
            extras.waiting += i128::from(task.waiting);
            extras.waiting_cancelled += i128::from(task.waiting) * i128::from(task.is_cancelled);
        }
        if let Some(shed) = call.shed {
            let extras = self.extras.get_or_insert_default();
            extras.shed_calls += call.calls;
            extras.shed_tasks += if shed == Shed::Call { 0 } else { call.calls };
            extras.has_shed_polls |= shed == Shed::PollOfTimed;
        }
        if call.allocations.count > 0 {
            self.extras.get_or_insert_default().allocations += call.allocations;
        }
        self.add_payload(call.payload.map(|payload| (payload, call.time.into())));
    }

    #[cold]
    fn add_estimate(&mut self, call: &Contribution, is_nested: bool) {
        self.is_estimated |= call.is_estimate;
        self.has_counted |= call.is_estimate;
        self.is_self_sampled |= call.is_self_sampled;
        self.max = self.max.max(call.longest);
        self.variance += if is_nested { 0.0 } else { call.variance };
        self.self_variance += call.self_variance;
    }

    /// Adds a call of which these totals may have some time already, and gives how much was new.
    pub fn add_once(&mut self, call: &Contribution, is_nested: bool, had_already: i64) -> i64 {
        self.add(call, is_nested);
        if is_nested {
            return 0;
        }
        let twice = had_already.min(call.time);
        self.time -= i128::from(twice);
        self.lengths -= call.interval.map_or(0, |_| twice.into());
        call.time - twice
    }

    /// `is_own` says that no range inside these calls has caused the cost.
    pub fn add_cost(&mut self, cost: Cost, is_own: bool) {
        let costs = self.extras.get_or_insert_default();
        costs.gpu.add(cost.gpu, is_own);
        costs.cpu.add(cost.cpu, is_own);
        costs.overhead.add(cost.overhead, is_own);
    }

    /// Whether samples have found the calls on a core.
    pub fn has_cpu_time(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| extras.cpu.all > 0)
    }

    /// The time on a GPU of the work that the calls have launched.
    pub fn gpu(&self) -> i128 {
        self.extras.as_ref().map_or(0, |costs| costs.gpu.all)
    }

    /// Adds the calls of `other`. They are taken not to overlap the calls that are here.
    pub fn merge(&mut self, other: &Self) {
        self.calls += other.calls;
        self.total += other.total;
        self.self_time += other.self_time;
        self.time += other.time;
        self.max = self.max.max(other.max);
        self.times.merge(&other.times);
        self.has_counted |= other.has_counted;
        self.is_self_sampled |= other.is_self_sampled;
        self.variance += other.variance;
        self.self_variance += other.self_variance;
        self.has_time_elsewhere |= other.has_time_elsewhere;
        self.has_tasks |= other.has_tasks;
        other.extras.iter().for_each(|more| self.extras.get_or_insert_default().merge(more));
        self.add_payload(other.payload);
    }

    #[inline]
    fn add_payload(&mut self, more: Option<(f64, i128)>) {
        if let Some((payload, time)) = more {
            let sums = self.payload.get_or_insert_default();
            *sums = (sums.0 + payload, sums.1 + time);
        }
    }

    /// A row that has only its numbers. `wall` is `None` if it is not known which calls overlapped,
    /// so that a row may have more than the wall time.
    pub fn row(&self, wall: Option<Duration>) -> Row {
        let extras = self.extras.as_deref().copied().unwrap_or_default();
        let percentile = |percent| match self.calls {
            1 => self.max,
            _ => self.times.percentile(percent).min(self.max),
        };
        // The tasks that were timed are a fair sample, and stand for those that were shed.
        let timed = self.calls.saturating_sub(extras.shed_tasks);
        let scale = |sum: i128| match extras.shed_tasks {
            0 => sum,
            _ => (sum as f64 * self.calls as f64 / timed.max(1) as f64) as i128,
        };
        let time = if self.has_tasks { scale(self.time) } else { self.time };
        let time = if self.has_time_elsewhere { time.max(self.self_time) } else { time };
        let time = if timed == 0 { time.max(extras.busy_outermost) } else { time };
        let summed = duration(time);
        // Even a path that no sample has found may have had the time between two samples.
        let interval = SAMPLE_INTERVAL as f64;
        let error = |variance: f64| duration((variance + interval * interval).sqrt() as i128);
        // Samples that cover a caller evenly leave its self time with this variance at least.
        let from_interval =
            if self.is_self_sampled { self.self_time.max(0) as f64 * interval } else { 0.0 };
        let mean = (self.total / i128::from(self.calls.max(1))).clamp(0, u64::MAX.into()) as u64;
        let covered = i128::from(self.coverage.covered());
        let once = if covered < self.lengths {
            summed.mul_f64(covered as f64 / self.lengths as f64)
        } else {
            summed
        };
        let on_wall = wall.map_or(summed, |wall| once.min(wall));
        let self_time = duration(self.self_time.min(time));
        // Polls that run at once count on each of their threads, as the calls of a plain function do.
        let of_polls = if extras.polls > 0 { self_time } else { Duration::ZERO };
        let on_threads = duration(extras.busy_outermost).max(of_polls);
        let overhead = if wall.is_some() {
            extras.estimated_overhead
        } else {
            extras.estimated_overhead.min(self.time)
        };
        Row {
            calls: self.calls,
            total: duration(scale(self.total)),
            self_time,
            time_error: self.has_counted.then(|| error(self.variance)),
            self_error: (self.has_counted || self.is_self_sampled)
                .then(|| error(self.self_variance.max(from_interval))),
            time: if self.has_tasks { on_wall.max(on_threads) } else { summed },
            summed,
            on_wall,
            overhead: duration(overhead + extras.overhead.all),
            own_overhead: duration(extras.overhead.own),
            p50: Duration::from_nanos(percentile(50)),
            p99: Duration::from_nanos(percentile(99)),
            max: Duration::from_nanos(if self.has_counted { self.max.max(mean) } else { self.max }),
            payload: self.payload.map(|(sum, time)| {
                (
                    sum,
                    if self.has_counted || extras.shed_tasks > 0 { summed } else { duration(time) },
                )
            }),
            is_estimated: self.is_estimated || extras.shed_calls > 0,
            polls: extras.polls,
            busy: duration(extras.busy),
            waiting: duration(scale(extras.waiting)),
            shed_calls: extras.shed_calls,
            has_shed_polls: extras.has_shed_polls,
            waiting_cancelled: duration(scale(extras.waiting_cancelled)),
            gpu_time: duration(extras.gpu.all),
            gpu_self_time: duration(extras.gpu.own),
            cpu_time: duration(extras.cpu.all),
            cpu_self_time: duration(extras.cpu.own),
            allocations: extras.allocations.count,
            allocated_bytes: extras.allocations.bytes,
            waited_for_gpu: duration(extras.waited_for_gpu),
            ..Row::default()
        }
    }
}

fn duration(nanos: i128) -> Duration {
    let nanos = nanos.max(0);
    Duration::new((nanos / 1_000_000_000) as u64, (nanos % 1_000_000_000) as u32)
}
