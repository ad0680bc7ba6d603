//! The cells of a table that compares two sets of runs.

use super::units::{Bytes, HumanTime};
use crate::diff::{Amounts, Change, Verdict};
use crate::summary::Measure;
use std::time::Duration;

/// Beyond this share of the old time, noise reads better as a time than as a percentage.
const MAX_NOISE_PERCENT: f64 = 100.0;

/// The titles of the columns of a table of changes.
///
/// ```
/// use range_report::tables::{change_cells, change_remark, change_titles};
/// use range_report::{Measure, diff};
///
/// let runs = [2, 3].map(|calls| {
///     let stats = range_trace::stats();
///     (0..calls).for_each(|_| range_core::nvtx_block!("step", {}));
///     vec![stats.summary()]
/// });
/// let changes = diff::compare(&runs, Measure::Calls, Some(10.0));
/// assert_eq!(change_titles(&changes, Measure::Calls), ["old calls", "new calls", "change"]);
/// assert_eq!(change_cells(&changes[0], Measure::Calls), ["2", "3", "+50.0%"]);
/// assert_eq!(change_remark(&changes[0], Measure::Calls), Some("too many"));
/// ```
#[must_use]
pub fn change_titles(changes: &[Change<'_>], measure: Measure) -> Vec<&'static str> {
    let has_gpu = changes.iter().any(|change| change.gpu.is_some());
    let own: &[_] = match measure {
        Measure::Time => &["old time", "new time", "change", "noise", "own growth"],
        Measure::Cpu => &["old cpu", "new cpu", "change", "noise", "own growth"],
        Measure::Calls => &["change"],
        Measure::Allocations => &["old allocs", "new allocs", "change", "old bytes", "new bytes"],
    };
    let gpu: &[_] = if has_gpu { &["old gpu", "new gpu", "change"] } else { &[] };
    [&["old calls", "new calls"], own, gpu].concat()
}

/// Why a change that is over the limit has failed or has passed. [`change_titles`] has an example.
#[must_use]
pub fn change_remark(change: &Change<'_>, measure: Measure) -> Option<&'static str> {
    Some(match change.verdict {
        Verdict::Passed => return None,
        Verdict::TooSmall => "under 1% of the run",
        Verdict::Noise => "within the noise",
        Verdict::Failed if measure.is_exact() => "too many",
        Verdict::Failed => "too slow",
    })
}

fn time(nanos: f64) -> String {
    HumanTime(Duration::from_nanos(nanos as u64)).to_string()
}

/// The cells of one row. [`change_titles`] has an example.
#[must_use]
pub fn change_cells(change: &Change<'_>, measure: Measure) -> Vec<String> {
    let Change { calls, amounts, own_growth, gpu, bytes, .. } = change;
    // The row for what is outside any range has amounts, but no calls.
    let has_side = |amounts: &Amounts, side: usize| calls[side] > 0 || amounts.totals[side] > 0.0;
    let compare = |amounts: &Amounts, text: fn(f64) -> String| {
        let [old, new] = [0, 1].map(|side| match has_side(amounts, side) {
            true => text(amounts.totals[side]),
            false => "-".into(),
        });
        let change = match amounts.percent() {
            _ if has_side(amounts, 0) && !has_side(amounts, 1) => "gone".into(),
            Some(percent) => format!("{percent:+.1}%"),
            None if amounts.growth() > 0.0 => "new".into(),
            None => "-".into(),
        };
        vec![old, new, change]
    };
    let count = |count: f64| format!("{count:.0}");
    let own = match measure {
        Measure::Calls => compare(amounts, count).split_off(2),
        Measure::Allocations => compare(amounts, count),
        Measure::Time | Measure::Cpu => {
            let noise = match 100.0 * amounts.noise / amounts.totals[0] {
                _ if amounts.percent().is_none() || !has_side(amounts, 1) => "-".into(),
                percent if percent <= MAX_NOISE_PERCENT => format!("{percent:.1}%"),
                _ => time(amounts.noise),
            };
            let sign = if *own_growth < 0.0 { '-' } else { '+' };
            [compare(amounts, time), vec![noise, format!("{sign}{}", time(own_growth.abs()))]]
                .concat()
        }
    };
    let bytes = bytes
        .iter()
        .flat_map(|bytes| compare(bytes, |n| Bytes(n as u64).to_string()).into_iter().take(2));
    let gpu = gpu.iter().flat_map(|gpu| compare(gpu, time));
    calls.iter().map(u64::to_string).chain(own).chain(bytes).chain(gpu).collect()
}
