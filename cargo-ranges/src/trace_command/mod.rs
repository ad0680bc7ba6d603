//! The command `range-trace`.
//!
//! [`report`], [`diff`], [`top`] and [`record`] have the options of their subcommands. range-report
//! does the work, and [`export`] writes its results for other programs.

mod diff;
mod diff_output;
mod duration;
mod export;
mod measure;
mod record;
mod report;
mod screen;
mod top;

use crate::traces;
use clap::Parser;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Reads trace files: those of range-trace, and Chrome's JSON from any tool. It also looks into a running program.
#[derive(Parser)]
#[command(name = "range-trace", version)]
enum Command {
    Report(report::Options),
    Diff(diff::Options),
    Top(top::Options),
    Record(record::Options),
    /// Puts the ranks of a job on one timeline, aligned by the wall clock
    Merge {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Gets Perfetto's format if it ends in .pftrace, and otherwise JSON. Either may have .gz after it
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
}

/// The exit code is 1 if `diff` fails a range, and 2 for an error.
pub fn run() -> ExitCode {
    let (mut text, mut has_passed) = (Vec::new(), true);
    let result = match Command::parse() {
        Command::Report(report) => report.run(&mut text),
        Command::Diff(diff) => diff.run(&mut text).map(|passed| has_passed = passed),
        Command::Top(top) => top.run(),
        Command::Record(record) => record.run(&mut text),
        Command::Merge { files, output } => traces::merge(&files, &output),
    };
    let Err(error) = result.and_then(|()| Ok(io::stdout().write_all(&text)?)) else {
        return ExitCode::from(u8::from(!has_passed));
    };
    // A reader such as `head` may have had enough.
    if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::from(u8::from(!has_passed));
    }
    traces::warn(format_args!("{error:#}"));
    ExitCode::from(2)
}
