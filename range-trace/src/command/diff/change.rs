//! How each range has changed, and whether that fails the gate.

use super::noise::{self, Key, Runs, key, on_host};
use crate::report::{Row, Summary};
use std::collections::BTreeMap;

/// Growth by less than this share of the old run never fails.
const LEAST_OF_RUN: f64 = 0.01;

/// Each pair is the old, and then the new.
pub struct Change<'a> {
    pub row: &'a Row,
    pub calls: [u64; 2],
    pub host: Times,
    /// `None` if the runs have no GPU time to compare.
    pub gpu: Option<Times>,
    pub verdict: Verdict,
}

/// In nanoseconds.
#[derive(Clone, Copy)]
pub struct Times {
    pub totals: [f64; 2],
    pub noise: f64,
}

/// All but the first are over the limit.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Verdict {
    Passed,
    TooSmall,
    Noise,
    Failed,
}

/// A range's row in each old run that has one, and in each new.
type Sides<'a> = [Vec<Option<&'a Row>>; 2];

fn runs_of(sides: &Sides<'_>, measure: fn(&Row) -> f64) -> [Runs; 2] {
    sides.each_ref().map(|rows| Runs::of(rows.iter().map(|row| row.map_or(0.0, measure)).collect()))
}

impl Times {
    fn of(sides: &Sides<'_>, measure: fn(&Row) -> f64) -> Self {
        let runs = runs_of(sides, measure);
        Self { noise: noise::between_runs(&runs), totals: runs.map(|runs| runs.mean) }
    }

    pub fn growth(&self) -> f64 {
        self.totals[1] - self.totals[0]
    }

    /// `None` if it had no time before.
    pub fn percent(&self) -> Option<f64> {
        (self.totals[0] > 0.0).then(|| 100.0 * self.growth() / self.totals[0])
    }

    fn judge(&self, limit: f64, wall: f64) -> Verdict {
        match self.growth() {
            growth if 100.0 * growth <= limit * self.totals[0] => Verdict::Passed,
            growth if growth < LEAST_OF_RUN * wall => Verdict::TooSmall,
            growth if growth <= self.noise => Verdict::Noise,
            _ => Verdict::Failed,
        }
    }
}

/// `runs` are the old ones and the new. The greatest change comes first.
pub fn between(runs: &[Vec<Summary>; 2], limit: Option<f64>) -> Vec<Change<'_>> {
    let mut ranges = BTreeMap::<Key<'_>, Sides<'_>>::new();
    for (side, all) in runs.iter().enumerate() {
        for (at, run) in all.iter().enumerate() {
            for row in run.rows().iter().filter(|row| !row.is_device_wait) {
                let blank = || runs.each_ref().map(|all| vec![None; all.len()]);
                ranges.entry(key(row)).or_insert_with(blank)[side][at] = Some(row);
            }
        }
    }
    let fastest = runs
        .each_ref()
        .map(|all| all.iter().min_by_key(|run| run.wall_time()).expect("each side has a run"));
    let wall = fastest[0].wall_time().as_nanos() as f64;
    let has_single_run = runs.iter().any(|all| all.len() == 1);
    let within_runs = if has_single_run {
        noise::within_runs(fastest[0], fastest[1])
    } else {
        Default::default()
    };
    // A run whose GPU time could not be had would pass for one with none.
    let mut gpus = runs.iter().flatten().map(|run| &run.notes.gpu);
    let has_gpu = gpus.clone().any(|gpu| !gpu.busy.is_zero())
        && gpus.all(|gpu| !gpu.busy.is_zero() || gpu.obstacles.is_empty());

    let mut changes = Vec::from_iter(ranges.into_iter().map(|(key, sides)| {
        let mut host = Times::of(&sides, on_host);
        host.noise = host.noise.max(within_runs.get(&key).copied().unwrap_or_default());
        let gpu = has_gpu.then(|| Times::of(&sides, |row| row.gpu_time.as_nanos() as f64));
        let verdicts =
            [host].into_iter().chain(gpu).filter_map(|times| Some(times.judge(limit?, wall)));
        Change {
            row: sides.iter().flatten().flatten().next_back().expect("some run has it"),
            calls: runs_of(&sides, |row| row.calls as f64).map(|runs| runs.mean.ceil() as u64),
            host,
            gpu,
            verdict: verdicts.max().unwrap_or(Verdict::Passed),
        }
    }));
    let size = |change: &Change<'_>| {
        change.host.growth().abs().max(change.gpu.map_or(0.0, |gpu| gpu.growth().abs()))
    };
    changes.sort_by(|a, b| size(b).total_cmp(&size(a)));
    changes
}
