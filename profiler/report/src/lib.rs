//! Adds up a profiled program's events, and lays the totals out as tables. It does no I/O.
//!
//! An *event* is one thing that happened, such as the beginning or the end of a range. A running
//! program and a trace file both produce events, and hand them to a [`Sink`](event::Sink).
//!
//! | Step | Where |
//! |---|---|
//! | The one type that every producer and every consumer shares | [`event`] |
//! | Matching the end of each range with its beginning | [`tracker`] |
//! | Adding each finished call to the totals of its name, call path, thread and fields | [`Analysis`] |
//! | Those totals as rows | [`Summary`] |
//! | Rows as text, or as records for JSON and CSV | [`tables`] |
//! | The rows of two runs, compared | [`diff`] |
//! | The figures of the HTML page | `page`, with the feature of that name |
//!
//! ```
//! use range_report::Analysis;
//! use range_report::event::{Event, EventKind, Process, Sink, Site, State, ThreadKey};
//!
//! let (mut analysis, thread) = (Analysis::default(), ThreadKey { pid: 1, number: 1 });
//! for (kind, time) in [
//!     (EventKind::Process(&Process::default()), 0),
//!     (EventKind::push(Site::named("load")), 100),
//!     (EventKind::POP, 350),
//!     (EventKind::State(State::Finished), 400),
//! ] {
//!     analysis.event(&Event::new(kind, thread, time));
//! }
//! assert_eq!(analysis.summary().get("load").unwrap().time.as_nanos(), 250);
//! ```

#![forbid(unsafe_code)]

mod analysis;
pub mod diff;
pub mod event;
#[cfg(feature = "page")]
pub mod page;
mod printable;
mod summary;
pub mod tables;
pub mod tracker;

pub use analysis::{Analysis, Details, Query, Window};
pub use event::Value;
pub use printable::{Printable, is_control};
pub use summary::{Breakdown, Counter, HotSpot, Measure, Order, Row, Summary};
