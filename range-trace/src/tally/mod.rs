//! Adds ranges up, in memory that doesn't grow with their number.

mod adder;
mod by_field;
mod floods;
mod frame;
mod histogram;
mod labels;
mod paths;
mod places;
mod summarize;
mod totals;

pub use adder::Tally;
pub use frame::Frame;
