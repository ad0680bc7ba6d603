//! The totals of a recording, as rows.
//!
//! A [`Row`] has the totals of the ranges with one name. A [`Summary`] has a row for each name, and
//! also splits those totals up by caller, by thread and by field value. Each such view is a
//! [`Breakdown`]. The summary's [`Notes`] have what a reader must know besides.

mod breakdown;
mod calls;
mod counter;
mod cumulative;
pub mod hot_spot;
mod measure;
mod notes;
mod row;
mod views;

pub use breakdown::{Breakdown, Order, Outline};
pub use calls::{Bar, Calls, Example};
pub use counter::Counter;
pub use cumulative::CumulativeTime;
pub use hot_spot::HotSpot;
pub use measure::Measure;
pub use notes::{CpuNotes, GpuNotes, Notes, Unfinished};
pub use row::{Key, NAMES_PER_SITE, Row, Samples, Spread, key};
pub use views::{SlowCall, Summary};
