//! Ranges and metrics around each step of an iterator, a future or a stream.
//!
//! A *step* is one call of `next`, `next_back`, `poll` or `poll_next`. An [`Adapter`] wraps the
//! iterator, future or stream, and runs each step inside a *hook*, which opens a range or times a
//! metric. [`hook`] defines the hooks, [`steps`] has the adapter for iterators and futures, and
//! `stream` extends it to streams.

#[doc(hidden)]
pub mod hook;
#[doc(hidden)]
pub mod steps;
#[cfg(feature = "stream")]
mod stream;

pub use hook::Polls;
pub use steps::{Adapter, NvtxFuture, NvtxIterator};
#[cfg(feature = "stream")]
pub use stream::NvtxStream;
