//! The table of a running program, with rates in place of totals.

use super::text::Title;
use super::units::{HumanTime, ScaledNumber, TimedShare};
use crate::summary::{Row, Summary};
use std::fmt::{self, Display};
use std::time::Duration;

/// A column of [`Rates`] that its rows can be sorted by. The greatest comes first.
#[derive(Clone, Copy, PartialEq)]
pub enum RateColumn {
    /// The calls in each second.
    Calls,
    /// The time that 99% of the calls don't exceed.
    P99,
    /// The time in the calls, or in the polls of futures.
    Busy,
    /// The time that a future waits in each call.
    Waiting,
    /// The row's own time on a core.
    Cpu,
}

/// Each range's rate, percentiles, busy time and waiting time in one period.
///
/// ```
/// use range_report::tables::{RateColumn, Rates};
///
/// let stats = range_trace::stats();
/// (0..10).for_each(|_| range_core::nvtx_block!("step", {}));
/// let (summary, period) = (&stats.summary(), std::time::Duration::from_secs(2));
/// let table = Rates { summary, period, order: RateColumn::Calls, is_tree: false }.to_string();
/// assert!(table.lines().nth(1).unwrap().starts_with("        5 "));
/// ```
pub struct Rates<'a> {
    /// The totals of the period.
    pub summary: &'a Summary,
    /// How long the period was.
    pub period: Duration,
    /// What the rows are sorted by.
    pub order: RateColumn,
    /// Whether the rows are those of the call tree, and not one for each name.
    pub is_tree: bool,
}

fn busy(row: &Row) -> Option<Duration> {
    match row.polls {
        0 => (!row.is_start_end && row.calls > 0 && row.knows_time()).then_some(row.summed),
        _ => Some(row.busy),
    }
}

fn waiting(row: &Row) -> Option<Duration> {
    (row.knows_waiting() && row.calls > 0).then(|| row.waiting.div_f64(row.calls as f64))
}

impl RateColumn {
    fn key(self, row: &Row) -> u128 {
        match self {
            Self::Calls => row.calls.into(),
            Self::P99 if row.knows_each_call() => row.p99.as_nanos(),
            Self::P99 => 0,
            Self::Busy => busy(row).unwrap_or_default().as_nanos(),
            Self::Waiting => waiting(row).unwrap_or_default().as_nanos(),
            Self::Cpu => row.cpu_self_time.as_nanos(),
        }
    }
}

impl Display for Rates<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = if self.is_tree { self.summary.tree() } else { self.summary.flat() };
        let rows = rows.sorted_by(|row| self.order.key(row));
        let time = |time: Duration| HumanTime(time).to_string();
        let share = |time: Duration| format!("{:.1}%", 100.0 * time.div_duration_f64(self.period));
        f.write_str("  calls/s      p50      p99      max     busy  waiting cpu self  range")?;
        for row in rows.rows() {
            let of_calls =
                |own: Duration| (!row.is_heading && row.knows_each_call()).then(|| time(own));
            let cells = [
                Some(ScaledNumber(row.calls as f64 / self.period.as_secs_f64()).to_string()),
                of_calls(row.p50),
                of_calls(row.p99),
                (!row.max.is_zero()).then(|| time(row.max)),
                busy(row).map(share),
                waiting(row).map(time),
                row.has_cpu_self_time().then(|| share(row.cpu_self_time)),
            ];
            f.write_str("\n")?;
            cells
                .iter()
                .try_for_each(|cell| write!(f, " {:>8}", cell.as_deref().unwrap_or("-")))?;
            write!(f, "  {:indent$}{}", "", Title(row), indent = 2 * row.depth)?;
            if row.shed_calls > 0 && !row.is_heading {
                write!(f, " ({} timed)", TimedShare(row.calls, row.shed_calls))?;
            }
        }
        Ok(())
    }
}
