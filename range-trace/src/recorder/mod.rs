//! Runs the collector inside the profiled program.
//!
//! A *session* is one consumer of the program's events: a `stats()`, a `record`, or what a variable
//! has asked for. Its owner holds a [`Handle`]. One probe and one collector serve all sessions.
//!
//! The [`shared`] `Recorder` has the probe's memory, the sessions, and the thread that runs the
//! collector. [`host`] connects the probe to it. [`backpressure`] is for the threads that must keep
//! every call, and so wait if the collector falls behind. [`exit`] completes the sessions when the
//! process ends. What range-gpu hears from CUPTI goes through the same logs as ranges do.

pub mod backpressure;
#[cfg(feature = "files")]
mod exclusive;
#[cfg(any(unix, windows))]
pub mod exit;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod handle;
mod host;
mod session;
mod shared;
mod wakeup;

pub use handle::Handle;
#[cfg(all(feature = "files", any(unix, windows)))]
pub use handle::newest_trace;
#[cfg(any(unix, windows))]
pub use host::start_in_forked_children;
pub use shared::count_allocation;
#[cfg(feature = "files")]
pub use {exclusive::Exclusive, session::SessionFile};
