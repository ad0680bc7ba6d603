//! The lines under the tables of a report.

use super::hot_spots;
use super::text::{self, Title};
use super::units::{HumanTime, TimedShare};
use crate::summary::{CpuNotes, Row, Summary};
use std::fmt::{self, Write};

/// Writes the counters and the notes. `shown` are the rows of the tables. Some lines come only if one
/// of those rows needs them.
pub fn write<'a>(
    f: &mut fmt::Formatter<'_>,
    summary: &Summary,
    shown: impl Iterator<Item = &'a Row> + Clone,
) -> fmt::Result {
    text::write_counters(f, &summary.counters)?;
    write_notes(f, summary, shown)?;
    summary.notes.warnings().iter().try_for_each(|warning| write!(f, "\n{warning}"))
}

/// Writes a blank line and the notes that are no warnings.
pub fn write_notes<'a>(
    f: &mut impl Write,
    summary: &Summary,
    mut shown: impl Iterator<Item = &'a Row> + Clone,
) -> fmt::Result {
    let notes = &summary.notes;
    if summary.rows.is_empty() && notes.warnings().is_empty() {
        return Ok(());
    }
    write!(f, "\n\nwall time: {}", HumanTime(notes.wall))?;
    if notes.processes > 1 {
        write!(f, ", summed over {} processes", notes.processes)?;
    }
    if !notes.switched_off.is_zero() {
        write!(f, ", without the {} that ranges were off", HumanTime(notes.switched_off))?;
    }
    notes.cpu.map_or(Ok(()), |cpu| write_cpu(f, cpu))?;
    if notes.has_stood_down {
        f.write_str("\nCPU time was not sampled, because the program has its own handler for SIGPROF or SIGURG")?;
    }
    hot_spots::advice(summary).iter().try_for_each(|line| write!(f, "\n{line}"))?;
    if !notes.gpu.busy.is_zero() {
        let share = 100.0 * notes.gpu.busy.div_duration_f64(notes.wall.max(notes.gpu.busy));
        let [busy, waited] = [notes.gpu.busy, notes.gpu.waited].map(HumanTime);
        write!(
            f,
            "\nthe GPU was busy for {busy} ({share:.1}%), and threads waited {waited} for it"
        )?;
    }
    if !notes.waited.is_zero() {
        let waited = HumanTime(notes.waited);
        write!(f, "\nthreads waited {waited} for range-trace; `time` and `self` leave that out")?;
    }
    shed_note(summary).map_or(Ok(()), |note| write!(f, "\n{note}"))?;
    if shown.clone().any(|row| row.is_estimated && row.shed_calls == 0 && !row.is_heading) {
        f.write_str("\nestimated: every call was counted, and their time was sampled by the clock; NVTX_RANGE_THROTTLE=off times each one")?;
    }
    let is_unexplained = |row: &&Row| {
        let is_mostly_waiting = row.waiting > row.summed.mul_f64(0.9);
        row.is_start_end && !row.is_heading && row.on_wall > notes.wall / 10 && is_mostly_waiting
    };
    if let Some(row) = shown.find(is_unexplained).filter(|_| notes.knows_overlaps) {
        write!(f, "\nnothing shows inside {}; ", Title(row))?;
        f.write_str("for an `async fn`, add `per_poll`, and for a guard, `parent =` on its parts")?;
    }
    if notes.out_of_order > 0 {
        write!(f, "\n{} ranges ended out of order, as under coroutines; ", notes.out_of_order)?;
        f.write_str("each has its own time, but its place in the tree may mislead")?;
    }
    Ok(())
}

/// Says what share of the calls were timed, if any were shed.
pub fn shed_note(summary: &Summary) -> Option<String> {
    let calls = summary.rows.iter().filter(|row| row.shed_calls > 0).map(|row| row.calls);
    let share = TimedShare(calls.fold(0, u64::saturating_add), summary.shed_calls());
    (summary.shed_calls() > 0).then(|| {
        format!(
            "calls came too quickly to time, so range-trace timed {share} of the busiest ranges' calls, and counted the rest\n\
             the timeline, fields and percentiles have just those calls; NVTX_RANGE_THROTTLE=off times each one, and may wait"
        )
    })
}

fn write_cpu(f: &mut impl Write, cpu: CpuNotes) -> fmt::Result {
    let CpuNotes { period, time, overhead, descheduled, is_aliased } = cpu;
    if !time.is_zero() {
        write!(f, "\nCPU time: {}, sampled every {}", HumanTime(time), HumanTime(period))?;
    }
    if !time.is_zero() && !overhead.is_zero() {
        let overhead = HumanTime(overhead);
        write!(
            f,
            "; recording took {overhead} more, which is in `time` and `self`, but not in `cpu`"
        )?;
    }
    if is_aliased {
        f.write_str("\nthe program works in step with the samples, so trust `self` and not `cpu` or the hot spots")?;
    }
    if cpu.lacked_cores() {
        write!(
            f,
            "\nthreads waited {} for a core, which shows as blocked: ",
            HumanTime(descheduled)
        )?;
        f.write_str("the machine was too busy, or has too few cores for them")?;
    }
    Ok(())
}
