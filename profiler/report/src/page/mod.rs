//! The figures of the HTML page. They reach the page's script as JSON, whose types are in
//! `cargo-ranges/page/src/data.ts`.
//!
//! A *row* is an index into the `table`. The `graph` has the call paths, and `details` has what the page
//! shows of a row that the reader chooses. Every text is [printable](crate::Printable), and each cell is
//! what a text table would have.
//!
//! ```
//! let stats = range_trace::stats();
//! range_core::nvtx_block!("load", {});
//! // It is `Serialize`.
//! let _page = range_report::page::Page::of_run("app", &stats.summary(), &mut |_, _| None);
//! ```

mod details;
mod graph;
mod source;
mod table;

pub use source::{FindFunction, Function};

use crate::diff::{self, Change, Verdict};
use crate::printable::Printable;
use crate::summary::hot_spot::{self, Grouping};
use crate::summary::{Measure, Row, Summary};
use crate::tables::columns::{Column, Columns};
use crate::tables::ranking::Ranking;
use crate::tables::{HumanTime, footer, hot_spots, text};
use details::Details;
use graph::Graph;
use serde::Serialize;
use source::Functions;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;
use table::{Rows, Table};

/// The most rows of the first list at the top of the page, and of each later one.
const HEAVY_ROWS: usize = 6;
const OTHER_ROWS: usize = 3;

/// The first list leaves out the rows with less than this share.
const SMALL: f64 = 0.01;

/// Only this many rows have details, which bounds the size of a page.
const DETAILED_ROWS: usize = 1000;

/// A future with more polls than this is a connection or a loop, and no request.
const MAX_POLLS: u64 = 64;

/// All that one page shows. The [module](self) has an example.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    title: String,
    /// The lines that a text report has under its tables.
    notes: Vec<String>,
    warnings: Vec<String>,
    counters: String,
    lists: Vec<List>,
    table: Table,
    graph: Graph,
    details: BTreeMap<usize, Details>,
    functions: Vec<Rc<Function>>,
    /// The rows that may be a server's requests, the likeliest first.
    requests: Vec<usize>,
    /// Each row that has launched work on a GPU, with that work.
    kernels: Vec<(usize, Table)>,
}

/// Some rows, and some columns of the table, at the top of the page.
#[derive(Serialize)]
struct List {
    title: &'static str,
    columns: Vec<&'static str>,
    rows: Vec<usize>,
    /// For each row of a list with shares, the name and the place of a hot spot that has most of that share.
    spots: Vec<Option<(String, String)>>,
}

impl Page {
    /// The page of one run. A row has its single calls only if the run was analysed with
    /// [`Details::Calls`](crate::Details::Calls).
    #[must_use]
    pub fn of_run(title: &str, summary: &Summary, find: &mut FindFunction<'_>) -> Self {
        let (ranking, wall) = (Ranking::new(summary), summary.notes.wall);
        let shares = ranking.shares();
        let mut rows = Rows::new(shares.iter().map(|(row, _)| *row).chain(&summary.rows));
        let graph = Graph::of_run(summary, ranking.goes_by_cpu(), &mut rows);

        // Of too many rows, those with the largest shares get details, and as many with the most time.
        let mut functions = Functions::new(find);
        let mut longest = Vec::from_iter(0..rows.all.len());
        longest.sort_by_key(|&at| Reverse(rows.all[at].summed));
        let is_few = rows.all.len() <= DETAILED_ROWS;
        let half = if is_few { rows.all.len() } else { DETAILED_ROWS / 2 };
        let (mut details, ids) = (BTreeMap::new(), rows.by_id());
        for at in (0..half).chain(longest.into_iter().take(half)) {
            details.entry(at).or_insert_with(|| Details::new(rows.all[at], &ids, &mut functions));
        }

        let (mut notes, mut counters) = (String::new(), String::new());
        _ = footer::write_notes(&mut notes, summary, summary.rows.iter());
        _ = text::write_counters(&mut counters, &summary.counters);
        let mut sections =
            Vec::from_iter(summary.kernels.rows().chunk_by(|_, next| next.depth > 0));
        sections.sort_by_key(|all| Reverse(all[0].gpu_self_time));
        Self {
            title: Printable(title).to_string(),
            notes: notes.trim().lines().map(String::from).collect(),
            warnings: summary.notes.warnings(),
            counters: counters.trim_start_matches('\n').into(),
            lists: lists(&ranking, &shares, &mut rows),
            requests: requests(&rows.all, &details),
            kernels: sections
                .iter()
                .map(|all| (rows.index(&all[0]), Table::of_kernels(&all[1..])))
                .collect(),
            table: Table::of_rows(&rows.all, shares.iter().map(|(_, share)| *share), wall),
            graph,
            details,
            functions: functions.all,
        }
    }

    /// The page of what [`compare`](crate::diff::compare) has made of these runs.
    #[must_use]
    pub fn of_changes(
        title: &str,
        runs: &[Vec<Summary>; 2],
        changes: &[Change<'_>],
        measure: Measure,
    ) -> Self {
        let mut rows = Rows::new(changes.iter().map(|change| change.row));
        let graph = Graph::of_changes(runs, changes, measure, &mut rows);
        let table = Table::of_changes(&rows.all, changes, measure);
        let noise = |change: &Change<'_>| match change.gpu {
            Some(gpu) if gpu.growth().abs() > change.amounts.growth().abs() => gpu.noise,
            _ => change.amounts.noise,
        };
        let list = |title, rows: &mut dyn Iterator<Item = usize>| List {
            title,
            columns: table.titles().filter(|title| *title != "old bytes").collect(),
            rows: rows.collect(),
            spots: Vec::new(),
        };
        let beyond = |at: usize, sign: f64| sign * changes[at].own_growth > noise(&changes[at]);
        let all = 0..changes.len();
        let failed = all.clone().filter(|&at| changes[at].verdict == Verdict::Failed);
        let grown = all.clone().filter(|&at| beyond(at, 1.0));
        let shrunk = all.rev().filter(|&at| beyond(at, -1.0));
        let mut lists = vec![
            list("What grew", &mut grown.take(HEAVY_ROWS)),
            list("Over the limit", &mut failed.take(HEAVY_ROWS)),
            list("What shrank", &mut shrunk.take(OTHER_ROWS)),
        ];
        lists.retain(|list| !list.rows.is_empty());

        let sides = ["old", "new"].into_iter().zip(runs);
        let warnings = sides.clone().flat_map(|(side, all)| {
            let lines = all.iter().flat_map(|run| run.notes.warnings());
            lines.map(move |line| format!("in the {side} runs, {line}"))
        });
        let notes = sides.map(|(side, all)| {
            let wall = diff::typical(all.iter().map(|run| run.notes.wall.as_secs_f64()).collect());
            let wall = HumanTime(Duration::from_secs_f64(wall));
            format!(
                "{side} wall time: {wall}, from {} run{}",
                all.len(),
                if all.len() == 1 { "" } else { "s" }
            )
        });
        let (title, notes, warnings) =
            (Printable(title).to_string(), notes.collect(), warnings.collect());
        Self { title, notes, warnings, lists, table, graph, ..Self::default() }
    }
}

/// The lists of an [`Overview`](crate::tables::Overview).
fn lists<'a>(ranking: &Ranking<'a>, shares: &[(&'a Row, f64)], rows: &mut Rows<'a>) -> Vec<List> {
    use Column::*;
    let large = shares.iter().filter(|(_, share)| *share >= SMALL).count().clamp(1, HEAVY_ROWS);
    let mut heavy = Vec::from_iter(shares.iter().take(large).map(|(row, _)| *row));
    // Start/end ranges have no share, and a run may have nothing else.
    heavy.extend(rows.all.iter().take(if shares.is_empty() { HEAVY_ROWS } else { 0 }));
    let own: &[_] = match shares.is_empty() {
        true => &[Time, Calls, Mean, P99],
        false => &[SelfTime, CpuSelf, Blocked, GpuSelf, Calls, Allocations, Bytes],
    };
    let few = |all: Vec<&'a Row>| Vec::from_iter(all.into_iter().take(OTHER_ROWS));
    let all: [(_, &[_], _); 3] = [
        ("Where the time went", own, heavy),
        ("Blocked while others worked", &[Blocked, CpuSelf, Calls], few(ranking.blocked())),
        ("The most waiting", &[Waiting, Busy, Calls, Mean, P99], few(ranking.waiting())),
    ];
    let mut share = (!shares.is_empty()).then_some(table::SHARE);
    let list = |(title, columns, listed): (_, &[_], Vec<_>)| {
        let titles = Columns::of(columns, listed.iter().copied()).0.into_iter().map(Column::title);
        let spots = share.iter().flat_map(|_| &listed).map(|row| main_spot(ranking, row)).collect();
        let columns = share.take().into_iter().chain(titles).collect();
        List { title, columns, rows: listed.iter().map(|row| rows.index(row)).collect(), spots }
    };
    all.into_iter().map(list).filter(|list| !list.rows.is_empty()).collect()
}

/// The row's own function, or a closure in it, would tell the reader nothing new.
fn main_spot(ranking: &Ranking<'_>, row: &Row) -> Option<(String, String)> {
    let spot = hot_spot::of_rows([row], Grouping::ByFunction).into_iter().next()?;
    let least = (ranking.weight(row) / 2).max(2 * row.cpu_error(spot.cpu_time));
    let is_own = spot.name.trim_end_matches("::{{closure}}") == row.name;
    (spot.cpu_time > least && !is_own)
        .then(|| (Printable(spot.name).to_string(), hot_spots::place(&spot)))
}

/// A request is a future or a start/end range that comes again and again. A request has more work in it
/// than the ranges under it do, so the row with the most comes first.
fn requests(rows: &[&Row], details: &BTreeMap<usize, Details>) -> Vec<usize> {
    let has_calls = details.iter().filter(|(_, own)| own.has_calls()).map(|(&at, _)| at);
    let mut found =
        Vec::from_iter(has_calls.filter(|&at| rows[at].is_async() && rows[at].calls > 1));
    found.sort_by_key(|&at| {
        let Row { polls, calls, busy, total, .. } = rows[at];
        let work = if *polls == 0 { total } else { busy };
        Reverse((*polls <= calls.saturating_mul(MAX_POLLS), *work, *total))
    });
    found
}
