//! The totals of some ranges, and how they read as text.

mod breakdown;
mod counter;
mod notes;
mod row;
mod table;
mod units;
mod views;

pub use breakdown::Breakdown;
pub use counter::Counter;
pub(crate) use notes::{Flood, Notes, Unfinished};
pub(crate) use row::NAMES_PER_SITE;
pub use row::Row;
pub use views::Summary;
#[cfg(feature = "cli")]
pub(crate) use {table::Title, units::Human};
