//! range-trace: its recordings, its variables, its command, and its files in Perfetto.

mod command;
mod diff;
mod environment;
mod gpu;
mod harm;
mod inside;
mod merge;
mod other_tools;
mod page;
mod perfetto;
mod recording;
mod requests;
mod running;
mod sampling;
mod shedding;
mod stored;
mod survival;
mod views;

use crate::support::{Build, ROOT, Run, command, scratch};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const FORMATS: [&str; 2] = ["json", "pftrace"];

/// Gives commands that run the program `profiled` in the test's folder.
fn profiled() -> impl Fn(&str) -> Command {
    let program = Build::debug("trace").program("profiled");
    move |cases| {
        let mut command = command(&program);
        // These tests count the events in files. Those in `sampling` leave the throttle unset.
        command.env("NVTX_RANGE_THROTTLE", "off");
        command.current_dir(program.parent().unwrap()).args(cases.split_whitespace());
        command
    }
}

fn traced(mut program: Command, name: &str) -> PathBuf {
    let file = scratch(name);
    program.env("NVTX_RANGE_TRACE", &file).succeeds();
    file
}

/// The `range-trace` command, in the test's folder.
fn range_trace(arguments: &str) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(ROOT)
            .args("build --package=cargo-ranges --bin=range-trace --target-dir".split(' '));
        cargo.arg(&target).succeeds();
        target.join("debug/range-trace")
    });
    let mut command = command(&*PROGRAM);
    command.current_dir(scratch("file").parent().unwrap()).args(arguments.split_whitespace());
    command
}

fn report(arguments: &str) -> Value {
    serde_json::from_str(&range_trace(&format!("report --format json {arguments}")).succeeds().out)
        .unwrap()
}

/// Writes a trace as another tool might, from each range's name, start and length in microseconds.
fn write_ranges(file: &str, ranges: impl IntoIterator<Item = (&'static str, u64, u64)>) {
    let event = |(name, ts, dur)| json!({ "ph": "X", "name": name, "pid": 1, "tid": 1, "ts": ts, "dur": dur });
    std::fs::write(scratch(file), Value::from_iter(ranges.into_iter().map(event)).to_string())
        .unwrap();
}

/// Each row as its indented name and its calls.
fn outline(report: &Value) -> Vec<String> {
    let line = |row: &Value| {
        format!(
            "{}{} {}",
            "  ".repeat(row["depth"].as_u64().unwrap() as usize),
            row["name"].as_str().unwrap(),
            row["calls"]
        )
    };
    report["rows"].as_array().unwrap().iter().map(line).collect()
}

fn counts(report: &Value) -> Vec<String> {
    let mut counts = outline(report);
    counts.sort();
    counts
}

fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["rows"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

/// What `profiled model` does.
const MODEL: [&str; 10] = [
    "layer 0 1",
    "layer 1 1",
    "layer 2 1",
    "layer 3 1",
    "matmul 4",
    "model 1",
    "recurse 5",
    "request 3",
    "step 1000",
    "typed 1",
];
