//! What is known of a row's single calls, for [`Details::Calls`](crate::Details::Calls). All times are in
//! nanoseconds.

use crate::event::Fields;

#[derive(Clone, Debug, PartialEq)]
pub struct Calls {
    /// What a [`Bar`] calls the row.
    pub id: usize,
    /// For each of some neighbouring spans of time, its two ends and how many timed calls lasted so long.
    pub durations: Vec<[u64; 3]>,
    /// The slowest comes first.
    pub slowest: Vec<Example>,
}

/// One call.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub bar: Bar,
    pub thread: String,
    pub fields: Fields,
    /// The longest ranges under it, each after its parent, and how many were timed in all.
    pub inside: Vec<Bar>,
    pub inside_count: u64,
}

/// When one call ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    /// The [`Calls::id`] of its row.
    pub row: usize,
    pub depth: u32,
    /// It counts from the beginning of the recording.
    pub start: u64,
    pub nanos: u64,
    /// The time in its polls, if it is a future.
    pub busy: Option<u64>,
}
