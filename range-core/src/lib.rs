//! Profiler ranges that you can leave in for good.
//!
//! Put [`#[nvtx_range]`](nvtx_range) on a function, and each call shows on the NVIDIA Nsight
//! timeline. The range closes on return, `?` and panic.
//!
//! ```
//! use range_core::{Par, Policy, Seq, nvtx_range};
//!
//! #[nvtx_range(skip_if = Seq, payload = xs.len())]
//! fn sort<P: Policy, T: Ord>(_policy: P, xs: &mut [T]) {
//!     xs.sort();
//! }
//!
//! sort(Par, &mut [3, 1, 2]); // a range, if a tool listens
//! sort(Seq, &mut [3, 1, 2]); // the plain function's machine code
//! ```
//!
//! # Concepts
//!
//! - A *range* is a named span of time on a profiler's timeline. A *push/pop* range ends on the
//!   thread that began it, and nests. A *start/end* range may end on any thread.
//! - *Marked* code is code that has `#[nvtx_range]` or one of this crate's other macros. Each such
//!   place in the source is a *site*.
//! - A *backend* passes ranges on to one tool, such as Nsight or range-trace. It *listens* while it
//!   wants ranges.
//! - A *lazy* option, such as `payload`, is evaluated only while a backend listens.
//! - A [`Policy`] is a type for which `skip_if` removes a range at compile time.
//! - At run time, the [switch](set_enabled) turns all ranges on or off, the [filter](set_filter)
//!   picks sites, and the [throttle](set_throttle) mutes the sites whose calls are very short.
//!
//! # Features
//!
//! Features are additive. A library depends on this crate without choosing any, and the binary
//! turns on those that it wants.
//!
//! | Feature | Gives |
//! |---|---|
//! | none | `no_std`. Ranges compile to nothing, but their options are still type-checked. |
//! | `std` (default) | `Metric`, and [`Policy`] for `Box`, `Rc` and `Arc`. Ranges still compile to nothing. |
//! | `runtime` | Live ranges, in pure Rust, and the module `backend`. range-trace and tracing-ranges turn it on. |
//! | `nvtx-dlopen` | `runtime`, and ranges go to NVTX. The build needs only Rust. |
//! | `nvtx` | The same through NVIDIA's nvtx-sys, whose build needs libclang and a C compiler. |
//! | `roctx` | `runtime`, and ranges go to AMD's profilers. The build needs only Rust. |
//! | `stream` | `NvtxStream`, the adapters for a `futures_core::Stream`. |
//! | `catalog` | `catalog()`, a list of every range linked into the program. |
//!
//! A live range that no tool listens to costs a load and a branch, and evaluates none of its
//! lazy options.
//!
//! # Unusual places
//!
//! | Place | What holds |
//! |---|---|
//! | A global allocator, a thread-local's destructor, unwinding, a forked child | Ranges work. On Unix, sending a range to NVTX never calls the global allocator. |
//! | Between a failed call and the reading of `errno` | range-core, its backends and your lazy options leave `errno` as it was. An NVTX tool's own push and pop are assumed to preserve it too, as those of Nsight Systems do. |
//! | A tool that calls back | It may use the switch and the filter, and wait for marked threads. Marked code that it calls opens no range. |
//! | A small stack | A formatted name needs under 7 KB more than a constant one, and `args` under 12 KB, in a debug build too. |
//! | A `cdylib`, or a second version of range-core | It has its own switch, filter, recorder, trace file and catalog. Its NVTX ranges nest with the host's. |
//!
//! A site takes a lock at its first call, and again at its first call after the on/off switch, the
//! filter, the throttle or the set of backends has changed.

// A map of the source:
//
// | Path | What it holds |
// |---|---|
// | `macros.rs` | The macros' documentation |
// | `private.rs` | Everything that the macros' output refers to |
// | `marked/`, `policy/` | The types that the macros' output uses, and the decision of `skip_if` |
// | `engine/`, `compiled_out.rs` | The path from a site to the backends, and its empty stand-in |
// | `backend/` | The public API for writing a backend, and for making sites at run time |
// | `control.rs`, `environment.rs`, `filter/` | The run-time settings |
// | `nvtx.rs`, `roctx.rs` | Functions that are specific to one tool |
// | `id.rs`, `start.rs`, `adapter/` | `RangeId`, `StartGuard` and `in_nvtx_range` |
// | `metric/`, `catalog/` | `Metric` and `catalog()` |
// | `function_name.rs` | A range's default name |

#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod adapter;
#[cfg(feature = "runtime")]
pub mod backend;
#[cfg(feature = "catalog")]
mod catalog;
mod control;
// The live engine and the compiled-out one export the same names, so the rest of the crate needs no
// `cfg` to use either.
#[cfg_attr(not(feature = "runtime"), path = "compiled_out.rs")]
#[doc(hidden)]
mod engine;
#[cfg(feature = "runtime")]
mod environment;
mod filter;
#[cfg(any(feature = "runtime", feature = "catalog"))]
mod function_name;
mod id;
mod macros;
#[doc(hidden)]
mod marked;
#[cfg(feature = "std")]
mod metric;
pub mod nvtx;
mod policy;
pub mod roctx;
mod start;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

#[cfg(feature = "stream")]
pub use adapter::NvtxStream;
pub use adapter::{Adapter, NvtxFuture, NvtxIterator, Polls};
#[cfg(feature = "catalog")]
pub use catalog::{Catalog, Entry, catalog};
pub use control::{
    is_enabled, is_listening, name_thread, set_enabled, set_filter, set_sync, set_throttle,
};
pub use filter::FilterError;
pub use id::RangeId;
pub use macros::{
    Policy, nvtx_block, nvtx_counter, nvtx_ids, nvtx_mark, nvtx_range, nvtx_record, nvtx_scope,
    nvtx_start,
};
#[cfg(feature = "std")]
pub use metric::{Metric, WallTimer};
pub use policy::{Par, Policy, Seq};
pub use range_backend::Payload;
pub use start::StartGuard;
