//! Builds the subjects, measures them, and prints the tables of docs/performance.md.

mod builds;
mod calls;
mod command;
mod first_build;
mod inside;
mod median;
mod overlap;
mod page;
mod recorders;
mod server;
mod sites;
mod whole_crate;

use builds::Builds;
use calls::State::{
    self, CompiledOut, Counted, Filtered, Idle, Muted, Nsys, NullTool, Recording, Skipped,
    Throttled,
};

const ALL: &[State] =
    &[CompiledOut, Skipped, Idle, Filtered, Muted, NullTool, Throttled, Nsys, Recording, Counted];
/// Only a range with a constant name and no fields is ever just counted.
const NEVER_COUNTED: &[State] = ALL.split_last().unwrap().1;
/// The throttle leaves start/end ranges and counters alone.
const START_END: &[State] = &[CompiledOut, Skipped, Idle, Filtered, NullTool, Nsys, Recording];
const NVTX: &[State] = &[Idle, NullTool, Nsys];

const LAYER: &[State] = &[Idle, NullTool, Nsys, Recording];

/// Each row's title, subject, plain twin and states.
const ROWS: &[(&str, &str, &str, &[State])] = &[
    ("constant name", "constant", "plain", ALL),
    ("payload", "payload", "plain", ALL),
    ("formatted name", "formatted", "plain", NEVER_COUNTED),
    ("two numeric fields", "fields", "plain", NEVER_COUNTED),
    ("counter", "counter", "plain", START_END),
    ("async function", "constant_async", "plain_async", START_END),
    (
        "a poll, with `per_poll`",
        "poll",
        "plain_poll",
        &[CompiledOut, Idle, NullTool, Nsys, Recording],
    ),
    ("skipped by a foreign type", "foreign", "plain", &[Skipped]),
    ("`generics`", "generics", "plain", &[Idle, Filtered, Muted, NullTool]),
    ("constant name, `nvtx-dlopen`", "dlopen_constant", "plain", NVTX),
    ("constant name, in a library", "library_constant", "plain", &[Idle, NullTool]),
    ("payload, in a library", "library_payload", "plain", &[Idle, NullTool]),
    ("constant name, debug build", "debug_constant", "debug_plain", &[Idle, NullTool]),
    ("constant name, pure leaf", "constant_pure", "plain_pure", &[Idle]),
    ("constant name, leaf with a loop", "constant_looping", "plain_looping", &[Idle]),
    ("constant name, function with a call", "constant_calling", "plain_calling", &[Idle]),
    ("counter, function with a call", "counter_calling", "plain_calling", &[Idle]),
    ("iterator adapter", "adapter", "plain", &[CompiledOut, Idle]),
    ("metric", "metric", "plain", &[CompiledOut, Idle]),
    ("two `Instant::now()`", "two_clock_reads", "plain", &[Idle]),
    ("C++ `NVTX3_FUNC_RANGE`", "cpp", "cpp_plain", NVTX),
    ("C++ `scoped_range`, payload", "cpp_payload", "cpp_plain", NVTX),
    ("nvtx-sys", "nvtx_sys", "plain", NVTX),
    ("nvtx crate", "nvtx_crate", "plain", NVTX),
    ("nvtx crate, registered", "nvtx_crate_registered", "plain", NVTX),
    ("nvtx crate, formatted", "nvtx_crate_formatted", "plain", NVTX),
    ("tracing, and tracing-chrome", "tracing", "plain", &[Idle, Recording]),
    ("the same, a field", "tracing_payload", "plain", &[Idle, Recording]),
    ("the same, async", "tracing_async", "plain_async", &[Idle, Recording]),
    ("the same, a poll", "tracing_poll", "plain_poll", &[Idle, Recording]),
    ("a span, with a layer that does nothing", "empty+tracing", "plain", &[Idle]),
    ("a span, with tracing-ranges' layer", "ranges+tracing", "plain", LAYER),
    ("a span with a field, with tracing-ranges' layer", "ranges+tracing_payload", "plain", LAYER),
    ("a span, with the nvtx crate's layer", "nvtx+tracing", "plain", NVTX),
    ("a span with a field, with the nvtx crate's layer", "nvtx+tracing_payload", "plain", NVTX),
    ("fastrace", "fastrace", "plain", &[Idle]),
    ("fastrace, async", "fastrace_async", "plain_async", &[Idle]),
    ("fastrace, a poll", "fastrace_poll", "plain_poll", &[Idle, Recording]),
    ("puffin", "puffin", "plain", &[Idle, Recording]),
];

fn main() {
    // An argument keeps only the rows whose titles have it, and `calls`, `recorders`, `layers`, `paired`,
    // `whole`, `overlap`, `inside`, `first`, `server`, `page`, `gate`, `memory` or `sites` only those tables.
    let only = std::env::args().nth(1).unwrap_or_default();
    if "overlap".contains(&only) {
        overlap::print();
    }
    if "inside".contains(&only) {
        inside::print();
    }
    if "first".contains(&only) {
        first_build::print();
    }
    if "server".contains(&only) {
        server::print();
    }
    if "page".contains(&only) {
        page::print();
    }
    if ["overlap", "inside", "first", "server", "page"].contains(&&*only) {
        return;
    }
    let builds = Builds::new();
    let mut tables = ["Instructions", "Nanoseconds", "Allocations"].map(|title| {
        let states = "compiled out | skipped | idle | filtered out | muted | null tool | throttle on | nsys | recording | counted";
        format!("| {title} | {states} |\n|---|{}\n", "--:|".repeat(ALL.len()))
    });
    for &(title, subject, plain, states) in
        ROWS.iter().filter(|row| only == "calls" || row.0.contains(&only))
    {
        eprintln!("measuring {title}");
        let costs = Vec::from_iter(
            ALL.iter()
                .map(|state| states.contains(state).then(|| builds.added(subject, plain, *state))),
        );
        for (index, table) in tables.iter_mut().enumerate() {
            let cells = costs
                .iter()
                .map(|cost| cost.map_or(String::new(), |cost| number(cost[index], index == 1)));
            let cells = Vec::from_iter(cells);
            if index < 2 || cells.iter().any(|cell| !matches!(&**cell, "" | "0")) {
                *table += &format!("| {title} | {} |\n", cells.join(" | "));
            }
        }
    }
    for table in tables.iter().filter(|table| table.lines().count() > 2) {
        println!("{table}");
    }
    if only.is_empty() {
        builds.print_rates();
    }
    if "recorders".contains(&only) {
        builds.print_recorders();
    }
    if "layers".contains(&only) {
        builds.print_layer_ratios();
    }
    if "paired".contains(&only) {
        builds.print_ratios();
    }
    if "whole".contains(&only) {
        builds.print_whole_crate();
    }
    if "gate".contains(&only) {
        builds.print_gate();
    }
    if "memory".contains(&only) {
        builds.print_command_memory();
    }
    if "sites".contains(&only) {
        builds.print_sites();
    }
}

fn number(value: f64, has_fraction: bool) -> String {
    let decimals = usize::from(has_fraction && value < 10.0);
    // A difference below zero is noise.
    let text =
        if value.is_nan() { String::new() } else { format!("{:.decimals$}", value.max(0.0)) };
    if text.parse() == Ok(0.0) { "0".into() } else { text }
}
