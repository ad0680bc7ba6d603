//! Compares each range between old runs and new runs, by one [`Measure`].
//!
//! A range *fails* if it grew by more than the limit. A time also has to grow by more than its
//! *noise* (what chance could explain), and by at least 1% of the old run. A count has no noise.

mod noise;

use crate::summary::{Key, Measure, Row, Summary, key};
use noise::{Runs, on_host};
use std::collections::BTreeMap;

/// Growth by less than this share of the old run never fails.
const MIN_SHARE_OF_RUN: f64 = 0.01;

/// How one range has changed. Each pair is the old figure, and then the new.
pub struct Change<'a> {
    /// The range's row in the last run that has it.
    pub row: &'a Row,
    /// The number of calls in a run.
    pub calls: [u64; 2],
    /// The amount of the measure. Wall time is that on the host, without the waits for a GPU.
    pub amounts: Amounts,
    /// How much of the growth is the range's own, and not that of the ranges inside it.
    pub own_growth: f64,
    /// `None` unless the measure is wall time, and the runs have GPU time to compare.
    pub gpu: Option<Amounts>,
    /// `None` unless the measure is allocations. The bytes decide no verdict.
    pub bytes: Option<Amounts>,
    /// The worse of the verdicts on `amounts` and `gpu`.
    pub verdict: Verdict,
}

/// An old and a new count, or time in nanoseconds.
#[derive(Clone, Copy)]
pub struct Amounts {
    /// The amount in an old run, and in a new run.
    pub totals: [f64; 2],
    /// How large a difference chance could explain.
    pub noise: f64,
}

/// Whether a range has grown by too much.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Verdict {
    /// It is within the limit.
    Passed,
    /// It is over the limit, but it grew by less than 1% of the run.
    TooSmall,
    /// It is over the limit, but within the noise.
    Noise,
    /// It is over the limit, with no such excuse.
    Failed,
}

/// A range's row in each old run, and in each new run. A run may lack it.
type Sides<'a> = [Vec<Option<&'a Row>>; 2];

/// The amount that stands for these amounts of one side's runs.
#[cfg(feature = "page")]
pub(crate) fn typical(amounts: Vec<f64>) -> f64 {
    Runs::of(amounts).mean
}

fn runs_of(sides: &Sides<'_>, measure: impl Fn(&Row) -> f64) -> [Runs; 2] {
    sides
        .each_ref()
        .map(|rows| Runs::of(rows.iter().map(|row| row.map_or(0.0, &measure)).collect()))
}

impl Amounts {
    fn of(sides: &Sides<'_>, measure: impl Fn(&Row) -> f64) -> Self {
        let runs = runs_of(sides, measure);
        Self { noise: noise::between_runs(&runs), totals: runs.map(|runs| runs.mean) }
    }

    /// The new amount, less the old.
    #[must_use]
    pub fn growth(&self) -> f64 {
        self.totals[1] - self.totals[0]
    }

    /// The growth as a percentage, or `None` if the old amount is zero.
    #[must_use]
    pub fn percent(&self) -> Option<f64> {
        (self.totals[0] > 0.0).then(|| 100.0 * self.growth() / self.totals[0])
    }

    /// `whole` is the amount of the whole old run, or zero if even the least growth counts.
    fn judge(&self, limit: f64, whole: f64) -> Verdict {
        match self.growth() {
            growth if 100.0 * growth <= limit * self.totals[0] => Verdict::Passed,
            growth if growth < MIN_SHARE_OF_RUN * whole => Verdict::TooSmall,
            growth if growth <= self.noise => Verdict::Noise,
            _ => Verdict::Failed,
        }
    }
}

/// Compares old runs with new ones. `limit` is the growth in percent that is allowed. The range
/// whose own amount grew most comes first, so a cause comes before its callers.
///
/// A single run shows its noise only if it was analysed with
/// [`Details::CumulativeTime`](crate::Details::CumulativeTime).
///
/// ```
/// let run = |calls| {
///     let stats = range_trace::stats();
///     (0..calls).for_each(|_| range_core::nvtx_block!("step", {}));
///     vec![stats.summary()]
/// };
/// let runs = [run(2), run(3)];
/// assert_eq!(range_report::diff::compare(&runs, range_report::Measure::Calls, None)[0].calls, [2, 3]);
/// ```
///
/// # Panics
///
/// If either side has no run.
#[must_use]
pub fn compare(runs: &[Vec<Summary>; 2], measure: Measure, limit: Option<f64>) -> Vec<Change<'_>> {
    let mut ranges = BTreeMap::<Key<'_>, Sides<'_>>::new();
    for (side, all) in runs.iter().enumerate() {
        for (at, run) in all.iter().enumerate() {
            let outside = Some(&run.outside).filter(|row| measure.own(row) > 0);
            for row in run.rows().iter().filter(|row| !row.is_gpu_wait).chain(outside) {
                let blank = || runs.each_ref().map(|all| vec![None; all.len()]);
                ranges.entry(key(row)).or_insert_with(blank)[side][at] = Some(row);
            }
        }
    }
    let fastest = runs
        .each_ref()
        .map(|all| all.iter().min_by_key(|run| run.wall_time()).expect("each side has a run"));
    let whole = match measure {
        Measure::Time => fastest[0].wall_time(),
        Measure::Cpu => fastest[0].notes.cpu.map(|cpu| cpu.time).unwrap_or_default(),
        Measure::Calls | Measure::Allocations => Default::default(),
    };
    let has_single_run = runs.iter().any(|all| all.len() == 1);
    let within_runs = if has_single_run && !measure.is_exact() {
        noise::within_runs(fastest[0], fastest[1])
    } else {
        Default::default()
    };
    // A run whose GPU time is missing would pass for a run that needed none.
    let mut gpus = runs.iter().flatten().map(|run| &run.notes.gpu);
    let has_gpu = measure == Measure::Time
        && gpus.clone().any(|gpu| !gpu.busy.is_zero())
        && gpus.all(|gpu| !gpu.busy.is_zero() || gpu.missing.is_empty());

    let mut changes = Vec::from_iter(ranges.into_iter().map(|(key, sides)| {
        let row = *sides.iter().flatten().flatten().next_back().expect("some run has it");
        let own = Amounts::of(&sides, |row| measure.own(row) as f64);
        let mut amounts = match measure {
            Measure::Time => Amounts::of(&sides, on_host),
            Measure::Cpu => Amounts::of(&sides, |row| row.cpu_time.as_nanos() as f64),
            Measure::Calls | Measure::Allocations => own,
        };
        amounts.noise = amounts.noise.max(within_runs.get(&key).copied().unwrap_or_default());
        if measure == Measure::Cpu {
            let counts = runs.each_ref().map(Vec::len);
            amounts.noise = amounts.noise.max(noise::of_samples(row, amounts.totals, counts));
        }
        let gpu = has_gpu.then(|| Amounts::of(&sides, |row| row.gpu_time.as_nanos() as f64));
        let own_gpu = Amounts::of(&sides, |row| row.gpu_self_time.as_nanos() as f64);
        let judged = [amounts].into_iter().chain(gpu);
        let verdicts = judged.filter_map(|own| Some(own.judge(limit?, whole.as_nanos() as f64)));
        Change {
            row,
            calls: runs_of(&sides, |row| row.calls as f64).map(|runs| runs.mean.ceil() as u64),
            amounts,
            own_growth: own.growth() + if has_gpu { own_gpu.growth() } else { 0.0 },
            gpu,
            bytes: (measure == Measure::Allocations)
                .then(|| Amounts::of(&sides, |row| row.allocated_bytes as f64)),
            verdict: verdicts.max().unwrap_or(Verdict::Passed),
        }
    }));
    changes.sort_by(|a, b| b.own_growth.total_cmp(&a.own_growth));
    changes
}
