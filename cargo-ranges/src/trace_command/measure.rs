//! The option `--measure`.

use anyhow::{Result, ensure};
use range_report::{Measure, Summary};
use std::fmt::Display;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum MeasureName {
    Time,
    Cpu,
    Calls,
    Allocations,
}

impl From<MeasureName> for Measure {
    fn from(name: MeasureName) -> Self {
        match name {
            MeasureName::Time => Self::Time,
            MeasureName::Cpu => Self::Cpu,
            MeasureName::Calls => Self::Calls,
            MeasureName::Allocations => Self::Allocations,
        }
    }
}

/// Fails if the run has not recorded this measure. `run` is what the user calls it.
pub fn require(measure: Measure, summary: &Summary, run: impl Display) -> Result<()> {
    let cause = match measure {
        Measure::Allocations => {
            "no allocations; record it with `cargo ranges`, or with `range_trace::Counting` as the global allocator"
        }
        _ => {
            "no CPU samples; they need Linux, NVTX_RANGE_CPU not off, and a program with no handler for SIGPROF or SIGURG"
        }
    };
    ensure!(summary.has(measure), "{run} has {cause}");
    Ok(())
}
