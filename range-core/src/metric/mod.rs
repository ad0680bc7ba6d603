//! Timings that the program keeps for itself.

mod stack;
#[doc(hidden)]
pub mod timer;
mod total;
mod wall_timer;

pub use total::Metric;
pub use wall_timer::{WallTimer, wall_timer};
