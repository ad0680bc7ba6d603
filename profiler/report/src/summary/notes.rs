//! What a reader has to know, so as not to be misled by the rows.

use crate::event::NoGpuTime;
use crate::printable::Printable;
use std::collections::BTreeSet;
use std::time::Duration;

const MAX_UNFINISHED_NAMES: usize = 5;

#[derive(Clone, Debug)]
pub struct Notes {
    /// The wall time, summed over the processes.
    pub wall: Duration,
    /// How long ranges were switched off, which is no part of `wall`.
    pub switched_off: Duration,
    /// How many processes have a wall time of their own.
    pub processes: usize,
    /// How long threads waited for the collector.
    pub waited: Duration,
    /// What recording cost, if the recorder measured that.
    pub overhead: Option<Duration>,
    /// Whether the events were in a good enough order to tell which calls overlapped.
    pub knows_overlaps: bool,
    /// How many ranges ended before a range inside them did.
    pub out_of_order: u64,
    /// How many ranges could not be recorded.
    pub lost: u64,
    pub unfinished: Unfinished,
    /// `None` if there is no CPU time.
    pub cpu: Option<CpuNotes>,
    /// Whether that is because the program uses a signal that sampling would disturb.
    pub has_stood_down: bool,
    pub gpu: GpuNotes,
    /// The names of the ranges that the throttle muted.
    pub muted: Vec<String>,
    /// Whether a trace file stopped at its size limit.
    pub has_reached_limit: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct CpuNotes {
    /// The time between two samples of a busy thread.
    pub period: Duration,
    /// Whether the samples were in step with the program, so that they fell in the wrong ranges.
    pub is_aliased: bool,
    /// The time in the program's code, on all threads together.
    pub time: Duration,
    /// The time in the profiler's code, on the program's threads.
    pub overhead: Duration,
    /// How long threads were ready to run, and waited for a core.
    pub descheduled: Duration,
}

impl CpuNotes {
    /// Whether threads waited for a core for long enough to show in the rows.
    pub fn lacked_cores(&self) -> bool {
        self.descheduled > ((self.time + self.overhead) / 10).max(10 * self.period)
    }
}

#[derive(Clone, Debug)]
pub struct GpuNotes {
    /// The time in which any stream was at work.
    pub busy: Duration,
    /// How long threads waited for a GPU.
    pub waited: Duration,
    /// How many records of work were dropped.
    pub dropped: u64,
    /// How many launches of kernels and graphs CUPTI has reported no work for.
    pub launches_without_work: u64,
    /// Why some or all of the GPU time is missing.
    pub missing: Vec<NoGpuTime>,
}

/// The ranges that had to be ended because their recording was.
#[derive(Clone, Debug, Default)]
pub struct Unfinished {
    pub count: u64,
    /// The names of the first [`MAX_UNFINISHED_NAMES`]. The others are only counted.
    pub names: BTreeSet<&'static str>,
    /// Whether the events of any process were cut short.
    pub was_killed: bool,
}

impl Unfinished {
    pub fn add(&mut self, name: &'static str) {
        self.count += 1;
        if self.names.len() < MAX_UNFINISHED_NAMES {
            self.names.insert(name);
        }
    }
}

impl Notes {
    /// Whether the events stop before the program did.
    pub fn is_cut_short(&self) -> bool {
        self.unfinished.was_killed || self.has_reached_limit
    }

    /// A line for each way in which the rows lack part of the run.
    pub fn warnings(&self) -> Vec<String> {
        let Unfinished { count, names, was_killed } = &self.unfinished;
        let mut warnings = Vec::new();
        if *was_killed {
            warnings.push("the recording was cut short, as when a process is killed".into());
        }
        if self.has_reached_limit {
            warnings.push(
                "the trace file stops at NVTX_RANGE_TRACE_LIMIT, and lacks what came after".into(),
            );
        }
        if self.lost > 0 {
            let lost = self.lost;
            warnings.push(format!("{lost} ranges or marks could not be recorded, in a signal handler or while the buffers were full"));
        }
        if self.gpu.dropped > 0 {
            let dropped = self.gpu.dropped;
            warnings.push(format!("{dropped} kernels or copies are in no row: CUPTI dropped them, or they were still running at the end"));
        }
        if self.gpu.launches_without_work > 0 {
            let launches = self.gpu.launches_without_work;
            warnings.push(format!("{launches} launches have no GPU time: their work had not finished, or CUPTI never reported it"));
        }
        warnings.extend(self.gpu.missing.iter().map(|reason| match reason {
            NoGpuTime::Late if !self.gpu.busy.is_zero() => {
                format!("the first launches may be in no row: {reason}")
            }
            _ => format!(
                "GPU time is missing, and a range has only the time of its launches: {reason}"
            ),
        }));
        if *count > 0 {
            let names = Vec::from_iter(names.iter().copied()).join(", ");
            let names = Printable(&names);
            warnings.push(format!(
                "{count} of these were still open, and count up to the end: {names}"
            ));
        }
        if !self.muted.is_empty() {
            let names =
                String::from_iter(self.muted.iter().map(|name| format!("\n  {}", Printable(name))));
            warnings.push(format!(
                "muted by the throttle; later calls count as their callers' self time:{names}"
            ));
        }
        warnings
    }
}
