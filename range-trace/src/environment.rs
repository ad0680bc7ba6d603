//! What happens before `main` and after it: the recording and the report that variables ask for, and
//! the end of every recording that is still going on.

use crate::live::{self, Listening};
use crate::summary::Summary;
use crate::{os, record};
use range_backend::flag;
use range_core::backend::ReentrancyGuard;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many rows of the call tree the report has, at most.
const TOP: usize = 40;

/// The command sets this before the variables are read.
pub static IS_IGNORED: AtomicBool = AtomicBool::new(false);

static REPORT: OnceLock<Listening> = OnceLock::new();
static TRACE: OnceLock<Listening> = OnceLock::new();

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn before_main() {
        if !IS_IGNORED.load(Relaxed) {
            start();
        }
    }
}

fn start() {
    // This handler comes first, so it runs after those of the program.
    os::at_exit(at_exit);
    let _guard = ReentrancyGuard::enter();
    if let Some(value) = std::env::var_os("NVTX_RANGE_TRACE") {
        let pattern = value.to_str().map_or(PathBuf::from(&value), |text| text.trim().into());
        if !pattern.as_os_str().is_empty() {
            match record::expand(&pattern).and_then(|path| record::start(&path)) {
                Ok(listening) => _ = TRACE.set(listening),
                Err(error) => os::warn(format_args!("ignoring NVTX_RANGE_TRACE: {error}")),
            }
        }
    }
    if os::variable("NVTX_RANGE_REPORT")
        .is_some_and(|value| flag::is_on("NVTX_RANGE_REPORT", &value))
    {
        _ = REPORT.set(Listening::without_file());
    }
}

extern "C" fn at_exit() {
    let _guard = ReentrancyGuard::enter();
    if live::is_inside() {
        return os::warn("exit was called from a signal handler, so the last ranges are lost");
    }
    let summary = REPORT.get().filter(|report| !report.is_inherited()).map(Listening::summary);
    live::close_files(|error| os::warn(error));
    summary.inspect(|summary| _ = io::stderr().write_all(report(summary).as_bytes()));
}

fn report(summary: &Summary) -> String {
    let title = format!("range-trace: {} (pid {})", os::program_name(), std::process::id());
    if summary.rows().is_empty() {
        return format!("{title}: {summary}\n");
    }
    let mut views = vec![summary.tree().top(TOP), summary.by_self_time(TOP / 4)];
    views.retain(|view| !view.rows().is_empty());
    format!("\n{title}\n\n{}\n", summary.report(views))
}
