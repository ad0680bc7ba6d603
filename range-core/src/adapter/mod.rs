//! Ranges and metrics around each step of an iterator, a future or a stream.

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
