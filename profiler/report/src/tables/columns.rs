//! The columns of numbers that a text table may have.

use super::units::{Bytes, SampledTime};
use crate::summary::Row;
use std::time::Duration;

/// This many CPU samples are twice their standard error.
const MIN_SAMPLES: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Calls,
    Time,
    Wall,
    SelfTime,
    Cpu,
    CpuSelf,
    Blocked,
    Busy,
    Waiting,
    Gpu,
    GpuSelf,
    Allocations,
    Bytes,
    Mean,
    P50,
    P99,
    Max,
}

impl Column {
    /// The columns of a table that has all the figures of its rows but one.
    pub fn all_but(left_out: Self) -> Vec<Self> {
        use Column::*;
        let times = [Time, Wall, SelfTime, Cpu, CpuSelf, Blocked, Busy, Waiting, Gpu, GpuSelf];
        let all = [&[Calls][..], &times, &[Allocations, Bytes], &[Mean, P50, P99, Max]];
        all.concat().into_iter().filter(|&column| column != left_out).collect()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::Time => "time",
            Self::Wall => "wall",
            Self::SelfTime => "self",
            Self::Cpu => "cpu",
            Self::CpuSelf => "cpu self",
            Self::Blocked => "blocked",
            Self::Busy => "busy",
            Self::Waiting => "waiting",
            Self::Gpu => "gpu",
            Self::GpuSelf => "gpu self",
            Self::Allocations => "allocs",
            Self::Bytes => "bytes",
            Self::Mean => "mean",
            Self::P50 => "p50",
            Self::P99 => "p99",
            Self::Max => "max",
        }
    }

    /// The text on the right of a cell of this column, with a space before it.
    pub fn pad(self, text: &str) -> String {
        let width = if self == Self::Wall { 7 } else { 8 };
        format!(" {text:>width$}")
    }

    /// Whether a table of these rows has a use for the column.
    pub fn is_needed<'a>(self, mut rows: impl Iterator<Item = &'a Row>) -> bool {
        match self {
            Self::Cpu | Self::CpuSelf | Self::Blocked => {
                rows.any(|row| self.text(row, Duration::ZERO).is_some())
            }
            // A span that is entered once is just a push/pop range, and needs no more columns.
            Self::Busy | Self::Waiting => rows.any(|row| row.polls > row.calls && !row.is_heading),
            Self::Gpu | Self::GpuSelf => rows.any(|row| !row.gpu_time.is_zero()),
            Self::Allocations | Self::Bytes => rows.any(Row::has_allocations),
            _ => true,
        }
    }

    /// A dash is a figure that was not measured. `wall` is what the column `wall` gives a share of.
    pub fn cell(self, row: &Row, wall: Duration) -> String {
        self.pad(&self.text(row, wall).unwrap_or("-".into()))
    }

    fn text(self, row: &Row, wall: Duration) -> Option<String> {
        let time = |is_known: bool, time: Duration, error: Option<Duration>| {
            let error = error.map_or(0.0, |error| error.div_duration_f64(time));
            is_known.then(|| SampledTime(time, error).to_string())
        };
        let cpu = |is_known: bool, cpu: Duration, wall: Duration| {
            // A few samples say little, unless the row was long enough to have had many.
            let is_telling = |&period: &Duration| {
                cpu >= MIN_SAMPLES * period
                    || wall >= 2 * MIN_SAMPLES * period
                    || row.blocked().is_some()
            };
            let period = row.cpu_period.filter(|_| is_known).filter(is_telling)?;
            match cpu.is_zero() {
                true => Some(format!("<{}", SampledTime(period, 0.5))),
                false => time(true, cpu, Some(row.cpu_error(cpu))),
            }
        };
        let time_error = row.time_error.map_or(0.0, |error| error.div_duration_f64(row.summed));
        let (is_range, has_time) = (!row.is_heading, !row.is_kernel && row.knows_time());
        let is_each_timed = is_range && row.knows_each_call();
        match self {
            Self::Calls => (!row.lacks_calls).then(|| row.calls.to_string()),
            Self::Time => has_time.then(|| SampledTime(row.time, time_error).to_string()),
            Self::Wall => {
                let share = 100.0 * row.on_wall.div_duration_f64(wall.max(Duration::from_nanos(1)));
                let decimals = usize::from(share * time_error < 1.0);
                has_time.then(|| format!("{share:.decimals$}%"))
            }
            Self::SelfTime => {
                time(row.knows_self_time() && !row.is_kernel, row.self_time, row.self_error)
            }
            Self::Cpu => cpu(row.has_cpu_time(), row.cpu_time, row.time),
            Self::CpuSelf => cpu(row.has_cpu_self_time(), row.cpu_self_time, row.self_time),
            Self::Blocked => time(true, row.blocked()?, Some(row.cpu_error(row.cpu_self_time))),
            Self::Busy => time(is_range && row.polls > 0, row.busy, None),
            Self::Waiting => time(is_range && row.knows_waiting(), row.waiting, None),
            Self::Gpu => time(!row.gpu_time.is_zero(), row.gpu_time, None),
            Self::GpuSelf => time(!row.gpu_self_time.is_zero(), row.gpu_self_time, None),
            Self::Allocations => row.has_allocations().then(|| row.allocations.to_string()),
            Self::Bytes => row.has_allocations().then(|| Bytes(row.allocated_bytes).to_string()),
            // Each of these would only repeat the time of the one call.
            Self::Mean | Self::P50 | Self::P99 | Self::Max
                if is_each_timed && has_time && row.calls == 1 =>
            {
                Some(String::new())
            }
            Self::Mean => (is_range && row.knows_time() && !row.lacks_calls && row.calls > 0)
                .then(|| SampledTime(row.mean(), time_error).to_string()),
            Self::P50 => time(is_each_timed, row.p50, None),
            Self::P99 => time(is_each_timed, row.p99, None),
            Self::Max => time(is_each_timed || is_range && !row.max.is_zero(), row.max, None),
        }
    }
}

/// The columns that a table has.
pub struct Columns(pub Vec<Column>);

impl Columns {
    /// Those of `all` that these rows have a use for.
    pub fn of<'a>(all: &[Column], rows: impl Iterator<Item = &'a Row> + Clone) -> Self {
        Self(all.iter().copied().filter(|column| column.is_needed(rows.clone())).collect())
    }

    pub fn titles(&self) -> String {
        self.0.iter().map(|column| column.pad(column.title())).collect()
    }

    pub fn cells(&self, row: &Row, wall: Duration) -> String {
        self.0.iter().map(|column| column.cell(row, wall)).collect()
    }
}
