//! What a reader has to know, so as not to be misled by the rows.

use super::row::Row;
use super::table::Title;
use super::units::Human;
use crate::event::Obstacle;
use crate::printable::Printable;
use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

const MOST_UNFINISHED_NAMES: usize = 5;

#[derive(Clone, Debug)]
pub struct Notes {
    /// Summed over the processes.
    pub wall: Duration,
    pub switched_off: Duration,
    pub processes: usize,
    pub waited: Duration,
    /// What recording cost, if the files are from a release that said.
    pub overhead: Option<Duration>,
    /// Whether start/end ranges have parents, which they lack in a file of revision 0.
    pub has_parents: bool,
    /// How many ranges ended before one inside them.
    pub out_of_order: u64,
    /// How many ranges could not be recorded.
    pub lost: u64,
    pub unfinished: Unfinished,
    pub gpu: GpuNotes,
    pub muted: Vec<String>,
    pub has_reached_limit: bool,
}

#[derive(Clone, Debug)]
pub struct GpuNotes {
    /// The time in which any stream was at work, and that in which threads waited for one.
    pub busy: Duration,
    pub waited: Duration,
    pub dropped: u64,
    /// Launches of kernels and graphs for which CUPTI has reported nothing.
    pub launches_without_work: u64,
    pub obstacles: Vec<Obstacle>,
}

/// The ranges that had to be ended because their recording was.
#[derive(Clone, Debug, Default)]
pub struct Unfinished {
    pub count: u64,
    /// The names of the first [`MOST_UNFINISHED_NAMES`]. The others are only counted.
    pub names: BTreeSet<&'static str>,
    /// Whether a recording stops with no finish.
    pub was_killed: bool,
}

impl Unfinished {
    pub fn add(&mut self, name: &'static str) {
        self.count += 1;
        if self.names.len() < MOST_UNFINISHED_NAMES {
            self.names.insert(name);
        }
    }
}

impl Notes {
    /// Whether the events stop before the program did.
    #[cfg(feature = "cli")]
    pub fn is_cut_short(&self) -> bool {
        self.unfinished.was_killed || self.has_reached_limit
    }

    /// A line for each way in which the rows lack part of the run.
    pub fn gaps(&self) -> Vec<String> {
        let Unfinished { count, names, was_killed } = &self.unfinished;
        let mut gaps = Vec::new();
        if *was_killed {
            gaps.push("the recording was cut short, as when a process is killed".into());
        }
        if self.has_reached_limit {
            gaps.push(
                "the trace file stops at NVTX_RANGE_TRACE_LIMIT, and lacks what came after".into(),
            );
        }
        if self.lost > 0 {
            let lost = self.lost;
            gaps.push(format!("{lost} ranges or marks could not be recorded, in a signal handler or under an allocator's lock"));
        }
        if self.gpu.dropped > 0 {
            let dropped = self.gpu.dropped;
            gaps.push(format!("{dropped} kernels or copies are in no row: CUPTI dropped them, or they were still running at the end"));
        }
        if self.gpu.launches_without_work > 0 {
            let launches = self.gpu.launches_without_work;
            gaps.push(format!("{launches} launches have no GPU time: their work had not finished, or CUPTI never reported it"));
        }
        gaps.extend(self.gpu.obstacles.iter().map(|obstacle| match obstacle {
            Obstacle::Late if !self.gpu.busy.is_zero() => {
                format!("the first launches may be in no row: {obstacle}")
            }
            _ => format!(
                "GPU time is missing, and a range has only the time of its launches: {obstacle}"
            ),
        }));
        if *count > 0 {
            let names = Vec::from_iter(names.iter().copied()).join(", ");
            let names = Printable(&names);
            gaps.push(format!(
                "{count} of these were still open, and count up to the end: {names}"
            ));
        }
        if !self.muted.is_empty() {
            let names =
                String::from_iter(self.muted.iter().map(|name| format!("\n  {}", Printable(name))));
            gaps.push(format!(
                "muted by the throttle; later calls count as their callers' self time:{names}"
            ));
        }
        gaps
    }

    /// `shown` are the rows above the notes. Some notes come only if one of those needs them.
    pub fn write<'a>(
        &self,
        f: &mut fmt::Formatter<'_>,
        shown: impl Iterator<Item = &'a Row> + Clone,
    ) -> fmt::Result {
        write!(f, "wall time: {}", Human(self.wall))?;
        if self.processes > 1 {
            write!(f, ", summed over {} processes", self.processes)?;
        }
        if !self.switched_off.is_zero() {
            write!(f, ", without the {} that ranges were off", Human(self.switched_off))?;
        }
        if !self.gpu.busy.is_zero() {
            let GpuNotes { busy, waited, .. } = self.gpu;
            let share = 100.0 * busy.div_duration_f64(self.wall.max(busy));
            write!(
                f,
                "\nthe GPU was busy for {} ({share:.1}%), and threads waited {} for it",
                Human(busy),
                Human(waited)
            )?;
        }
        if !self.waited.is_zero() {
            write!(
                f,
                "\nthreads waited {} for range-trace; `time` and `self` leave that out",
                Human(self.waited)
            )?;
        }
        if shown.clone().any(|row| row.is_estimated && !row.is_heading) {
            f.write_str("\nestimated: every call was counted, and their time was sampled by the clock; NVTX_RANGE_THROTTLE=off times each one")?;
        }
        let is_unexplained = |row: &&Row| {
            row.is_start_end
                && !row.is_heading
                && row.on_wall > self.wall / 10
                && row.waiting > row.summed.mul_f64(0.9)
        };
        if let Some(row) = shown.clone().find(is_unexplained).filter(|_| self.has_parents) {
            write!(
                f,
                "\nnothing shows inside {}; for an `async fn`, add `per_poll`, and for a guard, `parent =` on its parts",
                Title(row)
            )?;
        }
        if self.out_of_order > 0 {
            write!(
                f,
                "\n{} ranges ended out of order, as under coroutines; each has its own time, but its place in the tree may mislead",
                self.out_of_order
            )?;
        }
        self.gaps().iter().try_for_each(|gap| write!(f, "\n{gap}"))
    }
}
