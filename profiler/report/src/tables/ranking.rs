//! Decides which rows a reader should look at first.
//!
//! While a program keeps a core busy, a blocked thread is usually waiting for that work, so rows go
//! by their work alone. In a program that is mostly idle, blocked time is what makes it slow. A
//! program with futures is the exception, because its threads block whenever they have no task.

use crate::summary::{Row, Summary};
use std::cmp::Reverse;
use std::time::Duration;

/// With fewer CPU samples than this, self times tell the rows apart better than the samples do.
const MIN_SAMPLES: u32 = 100;

pub struct Ranking<'a> {
    summary: &'a Summary,
    goes_by_samples: bool,
    counts_blocked_time: bool,
}

impl<'a> Ranking<'a> {
    pub fn new(summary: &'a Summary) -> Self {
        let (cpu, wall) = (summary.notes.cpu, summary.notes.wall);
        let is_idle = cpu.is_some_and(|cpu| cpu.time + cpu.overhead + cpu.descheduled < wall / 2);
        Self {
            summary,
            goes_by_samples: cpu
                .is_some_and(|cpu| cpu.time >= MIN_SAMPLES * cpu.period && !cpu.is_aliased),
            counts_blocked_time: is_idle && summary.rows.iter().all(|row| row.polls <= row.calls),
        }
    }

    /// Whether the shares are those of the CPU time alone.
    #[cfg(feature = "page")]
    pub fn goes_by_cpu(&self) -> bool {
        self.goes_by_samples && !self.counts_blocked_time
    }

    /// The time that a row is itself to blame for.
    pub fn weight(&self, row: &Row) -> Duration {
        let work = match row.blocked() {
            Some(blocked) if self.counts_blocked_time => row.cpu_self_time + blocked,
            None if !self.goes_by_samples && !row.is_heading => {
                row.self_time.saturating_sub(row.own_overhead)
            }
            _ => row.cpu_self_time,
        };
        work.max(row.gpu_self_time)
    }

    /// Each row with its share of the time, the greatest first. A wait for a GPU has none, because
    /// the range that launched the work is the one to look at.
    pub fn shares(&self) -> Vec<(&'a Row, f64)> {
        let ranges = self.summary.rows.iter().filter(|row| !row.is_start_end && !row.is_gpu_wait);
        let outside = Some(&self.summary.outside)
            .filter(|row| row.cpu_self_time > 2 * row.cpu_error(row.cpu_self_time));
        let mut rows = Vec::from_iter(ranges.chain(outside).map(|row| (row, self.weight(row))));
        rows.sort_by_key(|&(row, weight)| Reverse((weight, row.self_time)));
        let total = rows.iter().map(|(_, weight)| *weight).sum::<Duration>();
        let total = total.max(Duration::from_nanos(1));
        rows.into_iter().map(|(row, weight)| (row, weight.div_duration_f64(total))).collect()
    }

    /// The rows whose blocked time is no part of their share, and is a tenth of the run or more.
    pub fn blocked(&self) -> Vec<&'a Row> {
        // As much as threads have waited for a core may be no blocking at all.
        let busy = self.summary.notes.cpu.filter(|cpu| cpu.lacked_cores());
        let least =
            (self.summary.notes.wall / 10).max(busy.map(|cpu| cpu.descheduled).unwrap_or_default());
        let is_long = |row: &&Row| row.blocked().is_some_and(|time| time >= least);
        let rows =
            self.summary.rows.iter().filter(|row| !self.counts_blocked_time && !row.is_gpu_wait);
        let mut rows = Vec::from_iter(rows.filter(is_long));
        rows.sort_by_key(|row| Reverse(row.blocked()));
        rows
    }

    /// The futures that have waited. One that was dropped waited beside the future that won, as in
    /// a `select!`, so that waiting comes last.
    pub fn waiting(&self) -> Vec<&'a Row> {
        let mut rows = Vec::from_iter(
            self.summary.rows.iter().filter(|row| row.polls > row.calls && row.knows_waiting()),
        );
        rows.sort_by_key(|row| {
            Reverse((row.waiting.saturating_sub(row.waiting_cancelled), row.waiting))
        });
        rows
    }
}
