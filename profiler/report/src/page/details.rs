//! What the page shows of a row that the reader has chosen.

use super::source::{Functions, Listing};
use crate::printable::Printable;
use crate::summary::hot_spot::{self, Grouping};
use crate::summary::{Bar, Example, Row};
use crate::tables::hot_spots;
use rustc_hash::FxHashMap;
use serde::Serialize;

const MAX_HOT_SPOTS: usize = 8;

/// All times are in nanoseconds.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    /// The two ends and the count of each bar of a histogram.
    durations: Vec<[u64; 3]>,
    /// Whether some calls were only counted, so that the histogram and the slowest calls lack those.
    has_untimed: bool,
    slowest: Vec<Call>,
    /// The name and the place of each, and its share of the row's own CPU time.
    hot_spots: Vec<(String, String, f32)>,
    listings: Vec<Listing>,
}

#[derive(Serialize)]
struct Call {
    start: u64,
    thread: String,
    fields: Vec<(String, String)>,
    /// The call itself, and then the longest of the ranges under it. Each is a row, a depth, a start from
    /// that of the call, a length, and the time in its polls.
    bars: Vec<(usize, u32, i64, u64, Option<u64>)>,
    /// How many timed ranges were under it.
    inside: u64,
}

impl Details {
    /// `rows` has the index of each row by its id.
    pub fn new(
        row: &Row,
        rows: &FxHashMap<usize, usize>,
        functions: &mut Functions<'_, '_>,
    ) -> Self {
        let calls = row.single_calls.as_deref();
        let spots = hot_spot::of_rows([row], Grouping::ByFunction).into_iter().take(MAX_HOT_SPOTS);
        let hot_spots = spots.map(|spot| {
            let share = spot.cpu_time.div_duration_f32(row.cpu_self_time.max(spot.cpu_time));
            (Printable(spot.name).to_string(), hot_spots::place(&spot), share)
        });
        Self {
            durations: calls.map(|calls| calls.durations.clone()).unwrap_or_default(),
            has_untimed: row.is_estimated,
            slowest: calls
                .iter()
                .flat_map(|all| &all.slowest)
                .map(|call| Call::new(call, rows))
                .collect(),
            hot_spots: hot_spots.collect(),
            listings: functions.listings(row),
        }
    }

    pub fn has_calls(&self) -> bool {
        !self.slowest.is_empty()
    }
}

impl Call {
    fn new(example: &Example, rows: &FxHashMap<usize, usize>) -> Self {
        let Example { bar: own, thread, fields, inside, inside_count } = example;
        let text = |text: &str| Printable(text).to_string();
        let bar = |&Bar { row, depth, start, nanos, busy }: &Bar| {
            Some((*rows.get(&row)?, depth, start.wrapping_sub(own.start) as i64, nanos, busy))
        };
        Self {
            start: own.start,
            thread: text(thread),
            fields: fields
                .iter()
                .map(|(name, value)| (text(name), text(&value.to_string())))
                .collect(),
            bars: [own].into_iter().chain(inside).filter_map(bar).collect(),
            inside: *inside_count,
        }
    }
}
