//! The recording and the report that variables ask for, from before `main` until the process ends.

use crate::collect::{Listening, exit, start_in_forked_children};
use crate::write::Destination;
use crate::{os, record};
use range_core::backend::ReentrancyGuard;
use range_sys::flag;
use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The command sets this before the variables are read.
pub static IS_IGNORED: AtomicBool = AtomicBool::new(false);

static TRACE_IN_PLACE_OF_REPORT: OnceLock<PathBuf> = OnceLock::new();

/// Makes `NVTX_RANGE_REPORT` write a trace to `pattern`, and print nothing. `cargo ranges` calls this
/// in a child process, before the variables are read.
pub fn trace_in_place_of_report(pattern: PathBuf) {
    _ = TRACE_IN_PLACE_OF_REPORT.set(pattern);
}

struct Wishes {
    /// The trace's path, with its placeholders, and the folder that it is relative to.
    trace: Option<(PathBuf, PathBuf)>,
    report: bool,
}

/// A forked child goes by what its parent read.
static WISHES: OnceLock<Wishes> = OnceLock::new();

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn before_main() {
        if !IS_IGNORED.load(Relaxed) {
            read_variables();
        }
    }
}

fn read_variables() {
    const REPORT: &str = "NVTX_RANGE_REPORT";
    // This handler comes first, so it runs after those of the program.
    range_sys::os::at_exit(exit::at_exit);
    range_backend_cupti::make_exit_wait_for_attach();
    let _guard = ReentrancyGuard::enter();
    let pattern = env::var_os("NVTX_RANGE_TRACE").unwrap_or_default();
    let pattern = pattern.to_str().map_or(PathBuf::from(&pattern), |text| text.trim().into());
    let report = os::variable(REPORT).is_some_and(|value| flag::is_on(REPORT, &value));
    let (pattern, report) = match TRACE_IN_PLACE_OF_REPORT.get().filter(|_| report) {
        Some(pattern) => (pattern.clone(), false),
        None => (pattern, report),
    };
    let trace = (!pattern.as_os_str().is_empty())
        .then(|| (pattern, env::current_dir().unwrap_or_default()));
    if trace.is_some() || report {
        _ = WISHES.set(Wishes { trace, report });
        start(Destination::Shared);
        start_in_forked_children(&((|| start(Destination::Inherited)) as fn()));
        #[cfg(unix)]
        os::signals::take_fatal(exit::on_fatal_signal);
    }
}

fn start(destination: Destination) {
    let _guard = ReentrancyGuard::enter();
    let Some(Wishes { trace, report }) = WISHES.get() else { return };
    if let Some((pattern, folder)) = trace {
        let has_moved = env::current_dir().is_ok_and(|now| now != *folder);
        let pattern = if has_moved { &folder.join(pattern) } else { pattern };
        match record::expand(pattern).and_then(|path| record::start(&path, destination)) {
            Ok((listening, _)) => listening.until_exit(),
            Err(error) => os::warn(format_args!("ignoring NVTX_RANGE_TRACE: {error}")),
        }
    }
    if *report {
        Listening::without_file().until_exit();
    }
}
