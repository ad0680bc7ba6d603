//! The functions that CPU samples have found.

use super::row::Row;
use crate::event::{Location, Owner};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

/// The CPU time of one function under one range.
/// [`Summary::hot_spots`](crate::Summary::hot_spots) has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HotSpot {
    /// The function, which may have been inlined. Code of `std` that was inlined counts as its
    /// caller's. Text in brackets stands for code that has no name.
    pub name: &'static str,
    /// The file and line with the most of the time. It is the nearest line of the program's own
    /// code, if the function was inlined into that.
    pub source: Option<(&'static str, u32)>,
    /// The shared library or the dependency that has the function, or `std`.
    pub library: Option<&'static str>,
    /// The name of the innermost range, or `None` outside any range.
    pub range: Option<String>,
    /// The time on a core, as samples have found it.
    pub cpu_time: Duration,
    pub(crate) owner: Owner,
}

/// Whether the lines of one function are hot spots of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    ByFunction,
    ByLine,
}

/// The hot spots of these rows, the heaviest first. The profiler's own code is none of them.
pub fn of_rows<'a>(rows: impl IntoIterator<Item = &'a Row>, grouping: Grouping) -> Vec<HotSpot> {
    let mut all = Vec::from_iter(rows.into_iter().flat_map(|row| of_row(row, grouping)));
    all.retain(|spot| spot.owner != Owner::Profiler);
    all.sort_by_key(|spot| Reverse(spot.cpu_time));
    all
}

fn of_row(row: &Row, grouping: Grouping) -> impl Iterator<Item = HotSpot> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (&location, &time) in &row.samples {
        let source = location.source.filter(|_| grouping == Grouping::ByLine);
        groups.entry(Location { source, ..location }).or_default().push((time, location.source));
    }
    groups.into_iter().map(|(Location { function, owner, .. }, lines)| HotSpot {
        name: function,
        source: lines.iter().max().and_then(|(_, source)| *source),
        library: match owner {
            Owner::Package(name) | Owner::Library(name) => Some(name),
            Owner::Std => Some("std"),
            Owner::Program | Owner::Profiler | Owner::Unknown => None,
        },
        range: (!row.is_heading).then(|| row.name.clone()),
        cpu_time: lines.iter().map(|(time, _)| *time).sum(),
        owner,
    })
}
