//! What `cargo ranges` adds to each crate that it marks: range-core, with range-trace linked in.

pub use range_core::*;

use range_sys::os::variable;
use range_sys::profilers::is_any_announced;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use std::{env, process};

/// A project's own copy of each of these is compiled as a re-export of this one.
pub mod shared {
    #[cfg(feature = "stream")]
    pub use futures_core;
    pub use {range_backend, range_core, range_trace};
}

/// Nsight spends about a microsecond on a range, which is a tenth of this.
const THROTTLE: Duration = Duration::from_micros(10);

ctor::declarative::ctor! {
    /// Nobody has chosen these marks, and other tools don't sample as range-trace does.
    #[ctor(unsafe)]
    fn keep_floods_from_other_tools() {
        if is_any_announced() && variable(c"NVTX_RANGE_THROTTLE").is_none() {
            set_throttle(Some(THROTTLE));
        }
    }
}

ctor::declarative::ctor! {
    /// Under `cargo ranges run`, only the first process prints a report. This runs before range-trace reads its variables.
    #[ctor(unsafe, priority = early)]
    fn give_children_files() {
        if let Some(folder) = env::var_os("CARGO_RANGES_CHILD_TRACES")
            && !is_first_process(Path::new(&folder))
        {
            let folder = folder.to_string_lossy().replace('%', "%%");
            range_trace::trace_in_place_of_report(format!("{folder}/%e-%p.pftrace").into());
        }
    }
}

/// The first process to ask leaves its id in `folder`. A variable can't carry the id to its children,
/// because this code may be in a library that is loaded while other threads read the environment.
fn is_first_process(folder: &Path) -> bool {
    let (claim, own) = (folder.join("first-process"), process::id().to_string());
    File::create_new(&claim).and_then(|mut file| file.write_all(own.as_bytes())).is_ok()
        || fs::read_to_string(&claim).is_ok_and(|first| first == own)
}
