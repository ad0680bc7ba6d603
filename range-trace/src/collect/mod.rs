//! The events of this process, from the marked code to each [`Listening`].
//!
//! One probe serves every recording and every `stats()`. It writes each thread's events and counts to
//! memory, and [`host`] gives it the rest of what it needs.
//!
//! The [`hub`] has one thread, on which the [`collector`] reads all the logs in the order of time
//! and hands their events to each [`listener`]. If that falls behind, marked threads wait for [`room`]:
//! nothing is dropped, and memory doesn't grow. Between reads, a [`sampler`] for each [`member`] thread finds
//! the time of the calls that are only counted. What [`gpu`] hears from CUPTI goes through the same logs.

mod bell;
mod claim;
mod clock;
mod collector;
mod decoder;
#[cfg(any(unix, windows))]
pub mod exit;
mod gpu;
mod gpu_link;
mod handle;
mod host;
mod hub;
mod listener;
mod member;
#[cfg(test)]
mod properties;
mod room;
mod sampler;

pub use claim::Claim;
pub use handle::Listening;
#[cfg(any(unix, windows))]
pub use host::start_in_forked_children;
