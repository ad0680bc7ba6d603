//! Starts the sessions that variables ask for. They last from before `main` until the process ends.

use crate::os;
use crate::recorder::{Handle, exit, start_in_forked_children};
use range_core::backend::ReentrancyGuard;
use range_sys::flag;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, io};

#[cfg(not(feature = "files"))]
const WITHOUT_FILES: &str = "range-trace was built without its feature `files`";

struct Settings {
    /// The trace's path, with its placeholders, and the folder that it is relative to.
    trace: Option<(PathBuf, PathBuf)>,
    report: bool,
    listens: bool,
}

/// A forked child goes by what its parent read.
static SETTINGS: OnceLock<Settings> = OnceLock::new();

ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn before_main() {
        read_variables();
    }
}

fn read_variables() {
    const REPORT: &str = "NVTX_RANGE_REPORT";
    // This handler is registered first, so it runs after those of the program.
    range_sys::os::at_exit(exit::at_exit);
    #[cfg(feature = "gpu")]
    range_gpu::make_exit_wait_for_attach();
    range_probe::cpu::prepare_main_thread();
    let _guard = ReentrancyGuard::enter();
    let pattern = env::var_os("NVTX_RANGE_TRACE").unwrap_or_default();
    let pattern = pattern.to_str().map_or(PathBuf::from(&pattern), |text| text.trim().into());
    let report = os::variable(REPORT).is_some_and(|value| flag::is_on(REPORT, &value));
    let trace = (!pattern.as_os_str().is_empty())
        .then(|| (pattern, env::current_dir().unwrap_or_default()));
    let listens = flag::is_set(c"NVTX_RANGE_LISTEN");
    let has_output = trace.is_some() || report;
    if has_output || listens {
        _ = SETTINGS.set(Settings { trace, report, listens });
        start(false);
        start_in_forked_children(&((|| start(true)) as fn()));
    }
    #[cfg(unix)]
    if has_output {
        os::signals::handle_fatal(exit::on_fatal_signal);
    }
}

fn start(is_forked: bool) {
    let _guard = ReentrancyGuard::enter();
    let Some(Settings { trace, report, listens }) = SETTINGS.get() else { return };
    if let Some((pattern, folder)) = trace {
        let has_moved = env::current_dir().is_ok_and(|now| now != *folder);
        let pattern = if has_moved { &folder.join(pattern) } else { pattern };
        match start_trace(pattern, is_forked) {
            Ok(handle) => handle.until_exit(),
            Err(error) => os::warn(format_args!("ignoring NVTX_RANGE_TRACE: {error}")),
        }
    }
    if *report {
        Handle::without_file().until_exit();
    }
    if let Some(Err(error)) = listens.then(|| listen(trace.is_some())) {
        os::warn(format_args!("ignoring NVTX_RANGE_LISTEN: {error}"));
    }
}

#[cfg(feature = "files")]
fn listen(has_trace: bool) -> io::Result<()> {
    if !has_trace && let Some(keep) = crate::file::size().keep {
        crate::listen::keep_in_memory(keep)?.until_exit();
    }
    crate::listen::start()
}

#[cfg(not(feature = "files"))]
fn listen(_: bool) -> io::Result<()> {
    Err(io::Error::other(WITHOUT_FILES))
}

#[cfg(feature = "files")]
fn start_trace(pattern: &Path, is_forked: bool) -> io::Result<Handle> {
    use crate::file::{Destination, TraceFile, expand};

    let destination = if is_forked { Destination::Inherited } else { Destination::Variable };
    Handle::with_file(None, Box::new(TraceFile::create(&expand(pattern)?, destination)?))
}

#[cfg(not(feature = "files"))]
fn start_trace(_: &Path, _: bool) -> io::Result<Handle> {
    Err(io::Error::other(WITHOUT_FILES))
}
