//! Adds ranges up, in memory that doesn't grow with their number.

mod adder;
mod by_field;
mod histogram;
mod labels;
mod paths;
mod summarize;
mod totals;

pub use adder::{Frame, Tally};
