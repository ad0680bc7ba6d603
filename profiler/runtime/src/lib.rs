//! What `cargo ranges` adds to each crate that it marks.
//!
//! An `async fn` gets range-core's attribute, which this crate re-exports. Other functions and
//! closures get an *automatic mark*, which is the statement `let guard = mark!(..);`. `marks` has
//! that. `future` is for async blocks, `parallel` gives a parent to the closures that other threads
//! run, and `tail_call` keeps a loop of calls from filling the stack. `allocator` counts
//! allocations.
//!
//! With the feature `shared-memory`, the ranges go to a probe whose memory the command reads.
//! `region` finds that memory, and `host` connects the probe to it. With `standalone`, range-trace
//! is linked in instead.
//!
//! ```
//! fn load() {
//!     let _guard = cargo_ranges_runtime::mark!(enter, 1, "");
//! }
//! load();
//! ```

mod allocator;
mod future;
#[cfg(feature = "shared-memory")]
mod host;
mod marks;
mod parallel;
#[cfg(feature = "shared-memory")]
mod region;
mod tail_call;

pub use future::Marked;
pub use marks::{Guard, InlineGuard, Mark};
pub use parallel::{Parallel, ParallelGuard, Worker};
pub use range_core::*;
pub use tail_call::{TailCall, TailGuard};

#[doc(hidden)]
pub use {
    allocator::count_allocation, core as __core, ctor::declarative::ctor,
    range_probe::counting_allocator, std::alloc::System,
};

use range_sys::os::variable;
use range_sys::profilers::is_any_announced;
use std::time::Duration;

/// A project's own copy of each of these is compiled as a re-export of this one.
pub mod shared {
    #[cfg(feature = "stream")]
    pub use futures_core;
    #[cfg(feature = "standalone")]
    pub use range_trace;
    pub use {range_backend, range_core, range_sys};
}

/// Nsight spends about a microsecond on a range, which is a tenth of this.
const THROTTLE: Duration = Duration::from_micros(10);

ctor! {
    #[ctor(unsafe)]
    fn before_main() {
        let _guards = range_sys::guard::both();
        // Nobody has chosen these marks, and other tools don't sample as the probe does.
        if is_any_announced() && variable(c"NVTX_RANGE_THROTTLE").is_none() {
            set_throttle(Some(THROTTLE));
        }
        #[cfg(feature = "shared-memory")]
        host::connect();
        marks::start();
    }
}

/// Says that the crate may use CUDA. The program then gets a thread that watches for CUDA to be
/// loaded, so that GPU time is recorded from its first launch.
///
/// ```
/// cargo_ranges_runtime::may_use_cuda!();
/// ```
#[macro_export]
macro_rules! may_use_cuda {
    () => {
        $crate::ctor! {
            #[ctor(unsafe)]
            fn __ranges_watch_for_cuda() {
                $crate::watch_for_cuda();
            }
        }
    };
}

#[doc(hidden)]
pub fn watch_for_cuda() {
    #[cfg(feature = "shared-memory")]
    host::watch_for_cuda();
}
