//! Metrics: timings that the program collects for itself, whether or not a tool listens.
//!
//! A *use* of a [`Metric`] is one timed stretch of code, such as one call of a marked function.
//!
//! | File | What it holds |
//! |---|---|
//! | [`total`] | [`Metric`], the totals that the program reads |
//! | [`timer`] | The timer for a use that stays on one thread |
//! | [`stack`] | Each thread's stack of open uses, which handles nesting and `exclude` |
//! | [`mod@wall_timer`] | [`WallTimer`], the timer for a use that may end on another thread |

mod stack;
#[doc(hidden)]
pub mod timer;
mod total;
mod wall_timer;

pub use total::Metric;
pub use wall_timer::{WallTimer, wall_timer};
