//! The totals of some ranges, and how they read as text.

mod breakdown;
mod counter;
mod notes;
mod progress;
mod row;
mod summary;
mod table;
mod units;

pub use breakdown::Breakdown;
pub use counter::Counter;
pub(crate) use notes::{GpuNotes, Notes, Unfinished};
pub(crate) use progress::Progress;
pub use row::Row;
pub(crate) use row::{NAMES_PER_SITE, Spread};
pub(crate) use summary::SlowCall;
pub use summary::Summary;
#[cfg(feature = "cli")]
pub(crate) use {breakdown::Order, table::Title, units::Human};
