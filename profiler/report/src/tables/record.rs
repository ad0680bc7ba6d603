//! Rows as keys and values, for JSON and CSV. docs/formats.md lists the keys.

use crate::event::Value;
use crate::summary::{Counter, HotSpot, Row, Summary};
use std::time::Duration;

/// Keys and values, in the order of their columns. `None` is a figure that was not measured, or
/// that has no meaning for the row.
pub type Record = Vec<(&'static str, Option<Value>)>;

pub fn nanos(time: Duration) -> Value {
    Value::Unsigned(time.as_nanos().try_into().unwrap_or(u64::MAX))
}

fn time(time: Duration, is_known: bool) -> Option<Value> {
    is_known.then(|| nanos(time))
}

fn count(count: u64) -> Option<Value> {
    Some(Value::Unsigned(count))
}

fn text(text: Option<&str>) -> Option<Value> {
    text.map(|text| Value::Text(text.into()))
}

/// The record of one row.
///
/// ```
/// let record = range_report::tables::row_record(&Default::default());
/// assert_eq!(record[1], ("domain", None));
/// ```
#[must_use]
pub fn row_record(row: &Row) -> Record {
    let mut record = vec![
        ("name", text(Some(&row.name))),
        ("domain", text(row.domain)),
        ("module", text(row.module)),
        ("depth", count(row.depth as u64)),
        ("calls", count(row.calls).filter(|_| !row.lacks_calls)),
        ("polls", count(row.polls)),
        ("total_ns", time(row.total, row.knows_time() || row.has_overhead)),
        ("time_ns", time(row.time, row.knows_time())),
        ("self_ns", time(row.self_time, row.knows_self_time())),
        ("busy_ns", time(row.busy, row.polls > 0)),
        ("waiting_ns", time(row.waiting, row.knows_waiting())),
        ("gpu_ns", time(row.gpu_time, true)),
        ("gpu_self_ns", time(row.gpu_self_time, true)),
        ("overhead_ns", time(row.overhead, row.has_overhead || row.has_cpu_time())),
        ("mean_ns", time(row.mean(), row.knows_time() && !row.lacks_calls)),
        ("p50_ns", time(row.p50, row.knows_each_call())),
        ("p99_ns", time(row.p99, row.knows_each_call())),
        ("max_ns", time(row.max, true)),
        ("at_once", Some(Value::Float(row.at_once()))),
        ("payload_sum", row.payload_sum().map(Value::Float)),
        ("is_estimated", Some(Value::Bool(row.is_estimated))),
        ("is_merged", Some(Value::Bool(row.is_merged))),
        ("file", text(row.source.map(|(file, _)| file))),
        ("line", row.source.and_then(|(_, line)| count(line.into()))),
        ("time_error_ns", row.time_error.map(nanos)),
        ("self_error_ns", row.self_error.map(nanos)),
        ("shed_calls", count(row.shed_calls)),
        ("cpu_ns", time(row.cpu_time, row.has_cpu_time())),
        ("cpu_self_ns", time(row.cpu_self_time, row.has_cpu_self_time())),
        ("blocked_ns", row.blocked().map(nanos)),
        ("allocations", count(row.allocations).filter(|_| row.has_allocations())),
        ("allocated_bytes", count(row.allocated_bytes).filter(|_| row.has_allocations())),
    ];
    if let Some(spread) = &row.spread {
        record.extend([
            ("processes", count(spread.processes as u64)),
            ("process_min_ns", time(spread.min, true)),
            ("process_mean_ns", time(spread.mean, true)),
            ("process_max_ns", time(spread.max, true)),
            ("slowest_process", text(Some(&spread.slowest))),
        ]);
    }
    record
}

/// The record of one hot spot, or one that has only the keys.
pub fn hot_spot_record(spot: Option<&HotSpot>) -> Record {
    let source = spot.and_then(|spot| spot.source);
    vec![
        ("name", text(spot.map(|spot| spot.name))),
        ("file", text(source.map(|(file, _)| file))),
        ("line", source.and_then(|(_, line)| count(line.into()))),
        ("library", text(spot.and_then(|spot| spot.library))),
        ("range", text(spot.and_then(|spot| spot.range.as_deref()))),
        ("cpu_ns", spot.map(|spot| nanos(spot.cpu_time))),
    ]
}

/// The record of one counter.
#[must_use]
pub fn counter_record(counter: &Counter) -> Record {
    let Counter { min, max, last, .. } = *counter;
    let figures = [("min", min), ("mean", counter.mean()), ("max", max), ("last", last)];
    let about = [
        ("name", text(Some(&counter.name))),
        ("domain", text(counter.domain)),
        ("samples", count(counter.samples)),
    ];
    about.into_iter().chain(figures.map(|(key, n)| (key, Some(Value::Float(n))))).collect()
}

/// The figures of a summary that belong to no row.
#[must_use]
pub fn summary_record(summary @ Summary { notes, outside, .. }: &Summary) -> Record {
    let allocated = |amount| count(amount).filter(|_| outside.has_allocations);
    vec![
        ("wall_ns", time(notes.wall, true)),
        ("waited_ns", time(notes.waited, true)),
        ("overhead_ns", notes.overhead.or(notes.cpu.map(|cpu| cpu.overhead)).map(nanos)),
        ("cpu_ns", notes.cpu.map(|cpu| nanos(cpu.time))),
        ("cpu_period_ns", notes.cpu.map(|cpu| nanos(cpu.period))),
        ("descheduled_ns", notes.cpu.map(|cpu| nanos(cpu.descheduled))),
        ("outside_cpu_ns", time(outside.cpu_time, notes.cpu.is_some())),
        ("outside_allocations", allocated(outside.allocations)),
        ("outside_allocated_bytes", allocated(outside.allocated_bytes)),
        ("shed_calls", count(summary.shed_calls())),
        ("lost", count(notes.lost)),
        ("out_of_order", count(notes.out_of_order)),
        ("unfinished", count(notes.unfinished.count)),
        ("gpu_busy_ns", time(notes.gpu.busy, true)),
        ("gpu_dropped", count(notes.gpu.dropped)),
        ("gpu_launches_without_work", count(notes.gpu.launches_without_work)),
        ("is_cut_short", Some(Value::Bool(notes.is_cut_short()))),
    ]
}
