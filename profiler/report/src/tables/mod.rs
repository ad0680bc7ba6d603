//! Lays a summary out for a reader, or for another program.
//!
//! A [`Report`] is one view of a summary. It displays as a text table, and also gives its rows as
//! [`Record`]s for JSON and CSV, or as folded stacks for a flame graph. An [`Overview`] is
//! what a program prints as it exits, and [`Rates`] are for one that is still running.

mod changes;
pub(crate) mod columns;
mod folded;
pub(crate) mod footer;
pub(crate) mod hot_spots;
mod overview;
pub(crate) mod ranking;
mod rates;
mod record;
mod report;
pub(crate) mod text;
mod units;

pub use changes::{change_cells, change_remark, change_titles};
pub use overview::Overview;
pub use rates::{RateColumn, Rates};
pub use record::{Record, counter_record, row_record, summary_record};
pub use report::{Layout, Report, SlowCallRecord, View, is_cut_short, warnings};
pub use text::Title;
pub use units::{Bytes, HumanTime};
