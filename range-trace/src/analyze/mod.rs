//! Turns a stream of events into totals, in memory that doesn't grow with their number.
//!
//! The [`pipeline`] pairs the ends of each range: [`stack`] has the push/pop ones, and [`task`] the
//! start/end ones and the futures. Each that ends becomes a [`call`], which [`aggregate`] adds to the
//! [`totals`] of its [`tree`] path, its row, its thread and its fields. So is what [`counted`] has of
//! the calls that were not timed. Work on a GPU comes long after
//! its range may have ended: [`launches`] remembers that, and [`device`] adds it to the same totals.

mod aggregate;
mod busy;
mod by_field;
mod call;
mod clock;
mod counted;
mod coverage;
mod device;
mod histogram;
mod labels;
mod launches;
mod ledger;
mod origin;
mod pipeline;
mod query;
mod slowest;
mod stack;
mod summarize;
mod task;
mod totals;
mod tree;

pub use pipeline::Pipeline;
#[cfg(feature = "cli")]
pub use query::{Details, Query, Window};
