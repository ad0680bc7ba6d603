//! Samples one thread's position by the clock, which gives the time of the calls that are only counted.
//!
//! Each sample charges the path that it finds with the time since the sample before. So rare slow
//! calls and blocked time weigh as much as they last, and the samples of a thread add up to its
//! wall time.

use crate::clock::Clock;
use range_probe::{Cursor, Node, Position, SHORT};
use range_report::event::{Amount, SAMPLE_INTERVAL};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::time::Duration;

/// A thread that has counted no call for this many nanoseconds has all its paths timed again. It
/// needs no more samples then, so an idle program has an idle collector.
const MAX_QUIET: u64 = 200_000_000;

/// A call is worth reporting by itself if samples have found it for this many nanoseconds.
const SLOW_CALL: u64 = 1_000_000;

/// How often a thread has to be sampled. The [crate documentation](crate) has an example.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum SampleRate {
    /// The thread counts no calls.
    Never,
    /// The thread has been in one counted call for a long time.
    Seldom,
    /// The thread counts calls, so sample it again after [`SampleRate::short_pause`].
    Often,
}

impl SampleRate {
    /// The pause until the next sample at the rate [`Often`](Self::Often). A fixed pause could keep
    /// in step with a pattern in the program, so it comes from the low bits of the clock's `ticks`.
    #[must_use]
    pub fn short_pause(ticks: u64) -> Duration {
        let random = ticks.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        Duration::from_nanos(SAMPLE_INTERVAL / 4 + random % SAMPLE_INTERVAL)
    }
}

pub enum Observation {
    /// The path has had this much time. `is_new_call` says that the sample before did not find the
    /// same call, so that this one is an independent draw.
    Time { nanos: u64, is_new_call: bool },
    /// One call has lasted at least this long.
    SlowCall { nanos: u64 },
    /// The thread was on a core. The path is zero unless the innermost call was a counted one.
    Cpu(Amount),
}

pub struct Sample {
    pub ticks: u64,
    pub node: u32,
    pub observation: Observation,
}

/// A call that the last sample found open. A later sample has found the same call if its path's
/// count is the same.
struct SeenCall {
    node: u32,
    count: u64,
    is_counted: bool,
    first_seen: u64,
    /// The length that has been reported for it.
    reported: u64,
}

/// The samples in a path or below it, since the path had this count.
#[derive(Default)]
struct Recent {
    count: u64,
    samples: u32,
    nanos: u64,
}

#[derive(Default)]
pub struct Sampler {
    /// The samples wait here until the thread's log has been read up to their ticks.
    pub samples: VecDeque<Sample>,
    /// The ticks of the last sample.
    last: Option<u64>,
    /// When the thread was last seen to count a call, unless it has been quiet since.
    counted_at: Option<u64>,
    /// The path of the last sample, the outermost call first.
    open: Vec<SeenCall>,
    recent: FxHashMap<u32, Recent>,
}

impl Sampler {
    pub fn sample(&mut self, cursor: &Cursor, clock: Clock) -> SampleRate {
        let (position, is_entering) = cursor.position();
        let innermost = if position.is_counted() { position.node() } else { 0 };
        let mut path =
            Vec::from_iter(cursor.memory().upwards(innermost).map(|node| (node, node.counts().0)));
        path.iter_mut()
            .take(1)
            .for_each(|(_, count)| *count = count.wrapping_add(is_entering.into()));
        let ticks = (clock.now)();
        let is_same = |(open, (node, count)): &(&SeenCall, &(&Node, u64))| {
            (open.node, open.count) == (node.index(), *count)
        };
        let same = self.open.iter().zip(path.iter().rev()).take_while(is_same).count();
        self.report_slow_calls(same, clock);
        self.open.truncate(same);
        self.open.extend(path.iter().rev().skip(same).map(|&(node, count)| SeenCall {
            node: node.index(),
            count,
            is_counted: node.is_counted() || node.index() == innermost,
            first_seen: ticks,
            reported: 0,
        }));

        let nanos = (clock.nanos)(self.last.max(cursor.counts_since()).unwrap_or(ticks), ticks);
        self.last = Some(ticks);
        if innermost != 0 {
            let is_new_call = same < path.len();
            self.counted_at = is_new_call.then_some(ticks).or(self.counted_at);
            let observation = Observation::Time { nanos, is_new_call };
            self.samples.push_back(Sample { ticks, node: innermost, observation });
        }
        for open in self.open.iter().filter(|open| open.is_counted) {
            let new = Recent { count: open.count, ..Recent::default() };
            let recent = self.recent.entry(open.node).or_insert(new);
            recent.samples += 1;
            recent.nanos += nanos;
        }
        match self.counted_at.or(cursor.counts_since()) {
            Some(_) => SampleRate::Often,
            None if position.is_counted() => SampleRate::Seldom,
            None => SampleRate::Never,
        }
    }

    /// Adds a CPU sample to the others, in the order of time.
    pub fn add_cpu(&mut self, position: Position, ticks: u64, amount: Amount) {
        let node = if position.is_counted() { position.node() } else { 0 };
        let at = self.samples.partition_point(|sample| sample.ticks <= ticks);
        self.samples.insert(at, Sample { ticks, node, observation: Observation::Cpu(amount) });
    }

    /// Reports the open calls from this depth on that are slow, with their lengths up to the last
    /// sample.
    pub fn report_slow_calls(&mut self, depth: usize, clock: Clock) {
        let Some(ticks) = self.last else { return };
        for open in self.open[depth..].iter_mut().filter(|open| open.is_counted) {
            let nanos = (clock.nanos)(open.first_seen, ticks);
            if nanos >= SLOW_CALL.max(2 * open.reported) {
                open.reported = nanos;
                let observation = Observation::SlowCall { nanos };
                self.samples.push_back(Sample { ticks, node: open.node, observation });
            }
        }
    }

    /// Makes the probe time the paths again whose calls have turned slow, or all paths if the
    /// thread is quiet.
    pub fn review(&mut self, cursor: &Cursor, has_counted: bool, ticks: u64, clock: Clock) {
        for (node, recent) in self.recent.drain().filter(|(_, recent)| recent.samples > 1) {
            let Some(node) = cursor.memory().node(node) else { continue };
            let calls = node.counts().0.saturating_sub(recent.count).saturating_add(1);
            if u128::from(recent.nanos / calls) > 2 * SHORT.as_nanos() {
                node.time_again();
            }
        }
        let latest =
            if has_counted { Some(ticks) } else { self.counted_at.max(cursor.counts_since()) };
        self.counted_at = latest.filter(|&latest| (clock.nanos)(latest, ticks) < MAX_QUIET);
        if latest.is_some() && self.counted_at.is_none() {
            cursor.time_again();
        }
    }
}
