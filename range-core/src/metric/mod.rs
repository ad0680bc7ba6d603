//! Timings that the program keeps for itself.

mod stack;
#[doc(hidden)]
pub mod timer;
mod total;

pub use total::Metric;
