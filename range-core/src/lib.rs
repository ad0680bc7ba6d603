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
//! # Features
//!
//! Features only add, so a library depends on this crate plainly and the binary decides.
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
//! | A global allocator, a thread-local's destructor, unwinding, a forked child | Ranges work. On Unix the way to NVTX never calls the global allocator. |
//! | Between a failed call and a look at `errno` | range-core, its backends and your lazy options leave `errno` as it was. An NVTX tool's own push and pop are trusted to, as Nsight Systems' do. |
//! | A tool that calls back | It may use the switch and the filter, and wait for marked threads. Marked code that it calls opens no range. |
//! | A small stack | A formatted name needs under 7 KB more than a constant one, and `args` under 12 KB, in a debug build too. |
//! | A `cdylib`, or a second version of range-core | It has its own switch, filter, recorder, trace file and catalog. Its NVTX ranges nest with the host's. |
//!
//! A site takes a lock at its first call, and at its first after a change of the switch, the filter,
//! the throttle or the backends.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod adapter;
#[cfg(feature = "runtime")]
pub mod backend;
#[cfg(feature = "catalog")]
mod catalog;
mod control;
// The two engines export the same names, so the rest of the crate needn't know which it has.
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
