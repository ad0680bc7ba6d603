//! The totals of some ranges, and how they read as text.

mod breakdown;
mod counter;
mod notes;
mod row;
mod summary;
mod table;
mod units;

pub use breakdown::Breakdown;
pub use counter::Counter;
pub(crate) use notes::{Flood, GpuNotes, Notes, Unfinished};
pub(crate) use row::NAMES_PER_SITE;
pub use row::Row;
pub(crate) use summary::SlowCall;
pub use summary::Summary;
#[cfg(feature = "cli")]
pub(crate) use {table::Title, units::Human};
