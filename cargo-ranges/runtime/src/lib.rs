//! What `cargo ranges` adds to each crate that it marks: range-core, with range-trace linked in.

pub use range_core::*;

use range_backend::support::os::variable;
use range_backend::support::profilers::{NVTX_TOOL, Rocprof};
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
        let has_tool = variable(NVTX_TOOL).is_some() || Rocprof::announced().is_some();
        if has_tool && variable(c"NVTX_RANGE_THROTTLE").is_none() {
            set_throttle(Some(THROTTLE));
        }
    }
}

ctor::declarative::ctor! {
    /// Under `cargo ranges run`, only the first process prints a report. This runs before range-trace reads its variables.
    #[ctor(unsafe, priority = early)]
    fn give_children_files() {
        const FIRST: &str = "CARGO_RANGES_FIRST_PROCESS";
        let Some(pattern) = env::var_os("CARGO_RANGES_CHILD_TRACE") else { return };
        let own = process::id().to_string();
        // SAFETY: no thread has started before `main`. A library that the first process loads later changes nothing.
        unsafe {
            match env::var(FIRST) {
                Err(_) => env::set_var(FIRST, own),
                Ok(first) if first != own && env::var_os("NVTX_RANGE_REPORT").is_some() => {
                    env::remove_var("NVTX_RANGE_REPORT");
                    env::set_var("NVTX_RANGE_TRACE", pattern);
                }
                Ok(_) => {}
            }
        }
    }
}
