//! The `range-trace` command. It is here because it needs the library's private parts.

mod diff;
mod export;
mod input;
mod merge;
mod report;

use crate::analyze::Query;
use crate::{environment, os};
use clap::Parser;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

/// Reads trace files: those of range-trace, and Chrome's JSON from any tool.
#[derive(Parser)]
#[command(name = "range-trace", version)]
enum Command {
    Report(report::Report),
    Diff(diff::Diff),
    Merge(merge::Merge),
}

/// Keeps `NVTX_RANGE_TRACE` from recording over the very file that the command is to read.
pub fn ignore_environment() {
    environment::IS_IGNORED.store(true, Relaxed);
}

/// What `NVTX_RANGE_REPORT` would print if these files were one process.
pub fn overview(files: &[PathBuf]) -> io::Result<String> {
    Ok(input::summary(files, Query::default())?.overview().to_string())
}

/// Does what `range-trace merge` does.
pub fn merge(files: &[PathBuf], output: &Path) -> io::Result<()> {
    merge::Merge { files: files.into(), output: output.into() }.run()
}

/// Gives 1 if `diff` fails a range, and 2 for an error.
pub fn main() -> ExitCode {
    let (mut text, mut has_passed) = (Vec::new(), true);
    let result = match Command::parse() {
        Command::Report(report) => report.run(&mut text),
        Command::Diff(diff) => diff.run(&mut text).map(|passed| has_passed = passed),
        Command::Merge(merge) => merge.run(),
    };
    match result.and_then(|()| io::stdout().write_all(&text)) {
        // A reader such as `head` may have had enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            os::warn(error);
            ExitCode::from(2)
        }
        _ => ExitCode::from(u8::from(!has_passed)),
    }
}
