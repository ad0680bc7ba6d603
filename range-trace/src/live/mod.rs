//! The events of this process, from the marked code to each [`Listening`].
//!
//! One [`backend`] serves every recording and every `stats()`. A thread writes its events as
//! [`words`] in a small [`buffer`] of its own, and empties that into the [`queue`] when it is full.
//! The [`hub`] hands the queue to each [`listener`]. That happens on a recording's thread if there is
//! one, and otherwise on the marked threads. If the queue is full, threads wait: nothing is dropped,
//! and memory doesn't grow.

mod backend;
mod buffer;
mod claim;
mod clock;
mod decoder;
mod handle;
mod hub;
mod inside;
mod listener;
mod queue;
mod this_thread;
mod words;

pub use claim::Claim;
pub use handle::Listening;
#[cfg(any(unix, windows))]
pub use {hub::close_files, inside::is_inside};
