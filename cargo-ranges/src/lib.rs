//! The two commands of the profiler. This library exists only so that they can share code.
//!
//! **`cargo ranges`** profiles a project with no edit, and has three parts. `drive` is the command
//! itself: it builds the `runtime` (the crates that get linked into the user's program), writes a
//! `plan`, and runs Cargo. Cargo then runs this program again for each crate, as a wrapper around
//! rustc. That part is `wrap`, which compiles a copy of the crate that `mark` has put marks in.
//! While the program runs, `collect` reads its ranges from shared memory.
//!
//! **`range-trace`** reports on trace files, compares them and merges them. `trace_command` has its
//! options and its output. `traces` reads and writes the files for both commands, and `page` writes
//! their HTML page.

#![deny(unsafe_code)]

mod child;
mod collect;
mod drive;
mod files;
mod mark;
mod page;
mod plan;
mod runtime;
#[cfg(unix)]
mod signals;
mod trace_command;
mod traces;
mod wrap;

use std::env;
use std::process::ExitCode;

/// The `main` of `cargo ranges`.
#[must_use]
pub fn cargo_ranges() -> ExitCode {
    let mut arguments = Vec::from_iter(env::args_os().skip(1));
    let is_from_cargo = arguments.first().is_some_and(|first| first == "ranges");
    let result = match wrap::is_compiler(arguments.first()) {
        true => wrap::run(arguments),
        false => drive::run(arguments.split_off(usize::from(is_from_cargo))),
    };
    result.unwrap_or_else(|error| {
        eprintln!("cargo-ranges: {error:#}");
        ExitCode::from(2)
    })
}

/// The `main` of `range-trace`.
#[must_use]
pub fn range_trace() -> ExitCode {
    trace_command::run()
}
