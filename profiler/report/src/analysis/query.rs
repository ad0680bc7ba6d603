//! What an analysis can be asked for, beyond the usual totals of the whole run.

use std::time::Duration;

/// The options of an [`Analysis`](crate::Analysis). The default is the whole run.
///
/// ```
/// use range_report::{Analysis, Query};
///
/// let query = Query { within: Some("train".into()), ..Query::default() };
/// assert!(Analysis::new(query).summary().rows().is_empty());
/// ```
#[derive(Clone, Default)]
pub struct Query {
    /// Only this part of the run counts.
    pub window: Window,
    /// Only the calls of the range with this name count, and the calls under them.
    pub within: Option<String>,
    /// The name of a range, and how many of its slowest calls to keep.
    pub slowest: Option<(String, usize)>,
    /// What more to keep of each row.
    pub details: Details,
}

/// A part of each file, measured from its start. `None` is the start or the end of the file.
#[derive(Clone, Copy, Default)]
pub struct Window {
    /// Where the part begins.
    pub from: Option<Duration>,
    /// Where the part ends.
    pub to: Option<Duration>,
}

/// More about each row, which takes memory that most reports don't need.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Details {
    /// Nothing more.
    #[default]
    None,
    /// Its time in each process, which [`View::Processes`](crate::tables::View::Processes) shows.
    ByProcess,
    /// How its time grew from call to call, from which [`diff`](crate::diff) judges the noise.
    CumulativeTime,
    /// The spread of its durations and its slowest calls, which a page shows.
    Calls,
}
