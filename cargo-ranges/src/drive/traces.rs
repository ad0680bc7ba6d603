//! How the user's programs come to be recorded and reported.
//!
//! Each test program writes a file, and all of them make one report. The program of `run` prints its own,
//! so a server that runs for days fills no disk. Only its children write files, because it may read their stderr.

use super::options::{Action, Options};
use crate::plan::Plan;
use anyhow::Result;
use range_report::{Query, tables};
use std::path::{self, PathBuf};
use std::process::Command;
use std::{env, fs};

const TRACE: &str = "NVTX_RANGE_TRACE";
const REPORT: &str = "NVTX_RANGE_REPORT";

/// Names the folder in which each process after the first writes a trace, in place of a report.
const CHILD_TRACES: &str = "CARGO_RANGES_CHILD_TRACES";

fn wanted_file(options: &Options) -> Result<Option<PathBuf>> {
    let path = options
        .trace
        .clone()
        .or(env::var_os(TRACE).filter(|path| !path.is_empty()).map(PathBuf::from));
    Ok(path.map(path::absolute).transpose()?)
}

pub fn ask_for(cargo: &mut Command, plan: &Plan, options: &Options) -> Result<()> {
    let pattern =
        format!("{}/%e-%p.pftrace", plan.scratch.display().to_string().replace('%', "%%"));
    match options.action {
        Action::Run => {
            cargo.envs(wanted_file(options)?.map(|path| (TRACE, path)));
            cargo.env(REPORT, "1").env(CHILD_TRACES, &plan.scratch)
        }
        Action::Test | Action::Bench => cargo.env(TRACE, pattern).env_remove(REPORT),
        Action::Build => cargo,
    };
    Ok(())
}

pub fn report(plan: &Plan, options: &Options) -> Result<()> {
    let files = fs::read_dir(&plan.scratch)?.flatten();
    // A test may have killed a child before that wrote anything.
    let files = files.filter(|file| file.metadata().is_ok_and(|found| found.len() > 0));
    let traces = files
        .map(|file| file.path())
        .filter(|path| path.extension().is_some_and(|kind| kind == "pftrace"));
    let traces = Vec::from_iter(traces);
    if traces.is_empty() {
        return Ok(());
    }
    let is_run = options.action == Action::Run;
    let title = if is_run { "cargo-ranges: the program's child processes\n\n" } else { "" };
    eprintln!("\n{title}{}", tables::overview(&crate::traces::summary(&traces, Query::default())?));
    match wanted_file(options)? {
        Some(path) if is_run => {
            let children = path.with_file_name(format!(
                "children-{}",
                path.file_name().unwrap_or_default().display()
            ));
            crate::traces::merge(&traces, &children)?;
            eprintln!("cargo-ranges: their trace is {}", children.display());
        }
        Some(path) => crate::traces::merge(&traces, &path)?,
        None => {}
    }
    Ok(())
}
