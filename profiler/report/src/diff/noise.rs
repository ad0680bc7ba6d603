//! How much of a change may be chance, in nanoseconds.
//!
//! Whatever disturbs a run only adds time. So several runs are summed up by their mean without the
//! slowest quarter, which gets more certain with each run.
//!
//! A single run shows its noise in its calls: a change in the program slows the calls throughout
//! the run, and a disturbance slows only some of them.

use crate::summary::{Key, Row, Summary, key};
use rustc_hash::FxHashMap;

/// The calls of each run are compared in this many parts, or one by one if there are fewer.
const PARTS: u64 = 16;

/// Noise is this many standard errors.
const ERRORS_WITHIN_RUNS: f64 = 4.0;
const ERRORS_BETWEEN_RUNS: f64 = 3.0;

/// No disturbance is taken to add more than this share to a run.
const MAX_SHARE_OF_RUN: f64 = 0.5;

/// A row's time without the waits for the GPU, because those grow when the host gets faster.
pub fn on_host(row: &Row) -> f64 {
    row.summed.saturating_sub(row.waited_for_gpu).as_nanos() as f64
}

/// What the runs of one side say of a range's time, or of its calls.
pub struct Runs {
    pub mean: f64,
    /// How many runs are in the mean.
    kept: f64,
    /// The standard deviation of a run. `None` if there is only one run.
    deviation: Option<f64>,
}

impl Runs {
    pub fn of(mut times: Vec<f64>) -> Self {
        let mean = |times: &[f64]| times.iter().sum::<f64>() / times.len() as f64;
        times.sort_by(f64::total_cmp);
        let count = times.len() - times.len() / 4;
        // As in Yuen's test, the runs left out of the mean count in its error as the slowest one in it.
        let slowest = times[count - 1];
        times[count..].fill(slowest);
        let middle = mean(&times);
        let squares = times.iter().map(|time| (time - middle).powi(2)).sum::<f64>();
        let kept = count as f64;
        // Few runs often agree by chance, so their deviation is widened.
        let deviation = (count > 1).then(|| (squares / (kept - 1.0)).sqrt() * kept / (kept - 1.0));
        Self { mean: mean(&times[..count]), kept, deviation }
    }
}

/// The noise of the difference between two means. A single run is taken to vary as much as the runs
/// of the other side do.
pub fn between_runs([old, new]: &[Runs; 2]) -> f64 {
    let error = |side: &Runs, other: &Runs| {
        side.deviation.or(other.deviation).unwrap_or_default() / side.kept.sqrt()
    };
    ERRORS_BETWEEN_RUNS * error(old, new).hypot(error(new, old))
}

/// The noise that sampling gives the difference of two CPU times, each the mean of so many runs.
pub fn of_samples(row: &Row, nanos: [f64; 2], runs: [usize; 2]) -> f64 {
    let period = row.cpu_period.unwrap_or_default().as_nanos() as f64;
    // A side with no sample is still uncertain by one.
    let variance = |side: usize| nanos[side].max(period) * period / runs[side] as f64;
    ERRORS_WITHIN_RUNS * (variance(0) + variance(1)).sqrt()
}

/// Splits the calls into parts, and gives how far each new part is from the old part scaled by the
/// change of the whole.
fn residuals(old: &Row, new: &Row) -> Vec<f64> {
    let parts = PARTS.min(old.calls).min(new.calls);
    let [old, new] = [old, new]
        .map(|row| row.cumulative.as_ref().map_or(Vec::new(), |calls| calls.split(parts)));
    let ratio = new.iter().sum::<f64>() / old.iter().sum::<f64>().max(1.0);
    old.iter().zip(new).map(|(old, new)| new - ratio * old).collect()
}

/// The noise of each range that both runs have.
pub fn within_runs<'a>(old: &'a Summary, new: &'a Summary) -> FxHashMap<Key<'a>, f64> {
    let old_rows = FxHashMap::from_iter(old.rows().iter().map(|row| (key(row), row)));
    let pairs =
        new.rows().iter().filter_map(|row| Some((row, residuals(old_rows.get(&key(row))?, row))));
    let pairs = Vec::from_iter(pairs.filter(|(row, _)| !row.is_gpu_wait));

    // A range with few calls can't show its own noise. The worst disturbance of any other range
    // might as well have hit it.
    let steady = pairs.iter().filter(|(_, residuals)| residuals.len() as u64 == PARTS);
    let worst_hit =
        steady.flat_map(|(_, residuals)| residuals).fold(0.0, |worst, one| one.abs().max(worst));
    let own = FxHashMap::from_iter(pairs.iter().map(|(row, residuals)| {
        let parts = residuals.len() as f64;
        let squares = residuals.iter().map(|one| one * one).sum::<f64>();
        let error = (squares * parts / (parts - 1.0).max(1.0)).sqrt();
        let floor = if parts < PARTS as f64 { worst_hit } else { 0.0 };
        (key(row), ((ERRORS_WITHIN_RUNS * error).max(floor), on_host(row)))
    }));

    // A range also has the noise of the ranges inside it. Read backwards, the tree has each row
    // after all the rows under it.
    let mut inherited = FxHashMap::<Key<'a>, f64>::default();
    let mut by_depth = Vec::new();
    for path in new.tree.rows().iter().rev() {
        by_depth.resize(path.depth + 2, 0.0);
        let inside = by_depth.pop().unwrap_or_default();
        let (noise, whole) = own.get(&key(path)).copied().unwrap_or_default();
        by_depth[path.depth] += f64::max(inside, noise * on_host(path) / whole.max(1.0));
        *inherited.entry(key(path)).or_default() += inside;
    }
    let new_rows = FxHashMap::from_iter(new.rows().iter().map(|row| (key(row), row)));
    let limit = MAX_SHARE_OF_RUN * old.wall_time().as_nanos() as f64;
    let whole = |(key, (noise, _)): (Key<'a>, (f64, f64))| {
        let error = |rows: &FxHashMap<Key<'_>, &Row>| {
            rows.get(&key).and_then(|row| row.time_error).unwrap_or_default().as_nanos() as f64
        };
        let chance = ERRORS_WITHIN_RUNS * error(&old_rows).hypot(error(&new_rows));
        (key, noise.max(inherited.get(&key).copied().unwrap_or_default()).min(limit).max(chance))
    };
    own.into_iter().map(whole).collect()
}
