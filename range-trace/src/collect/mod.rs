//! The events of this process, from the marked code to each [`Listening`].
//!
//! One [`backend`] serves every recording and every `stats()`. A thread writes its events as [`words`]
//! in a [`log`] of its own, whose chunks come from a [`pool`]. It never allocates, and never takes a
//! lock under which anything does, so it may be in a signal handler or inside an allocator. The
//! [`sampler`] picks the calls that are only counted.
//!
//! The [`hub`] has one thread, on which the [`collector`] reads all the logs in the order of time
//! and hands their events to each [`listener`]. If that falls behind, marked threads wait for it:
//! nothing is dropped, and memory doesn't grow. What [`gpu`] hears from CUPTI goes through the same logs.

mod backend;
mod claim;
mod clock;
mod collector;
mod costs;
mod decoder;
#[cfg(any(unix, windows))]
pub mod exit;
mod gpu;
mod gpu_link;
mod handle;
mod hub;
mod listener;
mod log;
mod pool;
mod sampler;
mod this_thread;
mod words;

#[cfg(any(unix, windows))]
pub use backend::start_in_forked_children;
pub use claim::Claim;
pub use handle::Listening;
