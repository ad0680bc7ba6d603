//! Rows in the formats that other programs read. In each, a user's text stays text.

use crate::printable::{Printable, is_control};
use crate::report::{Breakdown, Row, Summary, Title};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::time::Duration;

/// Keys and values, in the order of their columns.
pub type Record = Vec<(&'static str, Value)>;

pub fn nanos(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

pub fn record(row: &Row) -> Record {
    let if_known = |time, is_known: bool| json!(is_known.then(|| nanos(time)));
    let mut record = vec![
        ("name", json!(row.name)),
        ("domain", json!(row.domain)),
        ("module", json!(row.module)),
        ("depth", json!(row.depth)),
        ("calls", json!((!row.lacks_calls).then_some(row.calls))),
        ("polls", json!(row.polls)),
        ("total_ns", if_known(row.total, row.knows_time() || row.has_overhead)),
        ("time_ns", if_known(row.time, row.knows_time())),
        ("self_ns", if_known(row.self_time, row.knows_self_time())),
        ("busy_ns", json!((row.polls > 0).then(|| nanos(row.busy)))),
        ("waiting_ns", json!(row.is_async().then(|| nanos(row.waiting)))),
        ("gpu_ns", json!(nanos(row.gpu_time))),
        ("gpu_self_ns", json!(nanos(row.gpu_self_time))),
        ("overhead_ns", if_known(row.overhead, row.has_overhead)),
        ("mean_ns", if_known(row.mean(), row.knows_time() && !row.lacks_calls)),
        ("p50_ns", if_known(row.p50, row.knows_each_call())),
        ("p99_ns", if_known(row.p99, row.knows_each_call())),
        ("max_ns", json!(nanos(row.max))),
        ("at_once", json!(row.at_once())),
        ("payload_sum", json!(row.payload_sum())),
        ("is_estimated", json!(row.is_estimated)),
        ("is_merged", json!(row.is_merged)),
        ("file", json!(row.source.map(|(file, _)| file))),
        ("line", json!(row.source.map(|(_, line)| line))),
        ("time_error_ns", json!(row.time_error.map(nanos))),
        ("self_error_ns", json!(row.self_error.map(nanos))),
    ];
    record.extend(row.spread.iter().flat_map(|spread| {
        [
            ("processes", json!(spread.processes)),
            ("process_min_ns", json!(nanos(spread.least))),
            ("process_mean_ns", json!(nanos(spread.mean))),
            ("process_max_ns", json!(nanos(spread.greatest))),
            ("slowest_process", json!(spread.slowest)),
        ]
    }));
    record
}

pub fn rows_to_json(view: &Breakdown) -> Value {
    view.rows().iter().map(|row| Value::from_iter(record(row))).collect()
}

pub fn to_json(summary: &Summary, view: &Breakdown) -> Value {
    let counters = summary.counters().iter().map(|counter| {
        json!({
            "name": counter.name, "domain": counter.domain, "samples": counter.samples,
            "min": counter.min, "mean": counter.mean(), "max": counter.max, "last": counter.last,
        })
    });
    json!({
        "rows": rows_to_json(view), "counters": Vec::from_iter(counters),
        "wall_ns": nanos(summary.wall_time()), "waited_ns": nanos(summary.waited()),
        "overhead_ns": summary.notes.overhead.map(nanos), "lost": summary.lost(),
        "out_of_order": summary.notes.out_of_order,
        "unfinished": summary.unfinished(), "muted": summary.muted(),
        "gpu_busy_ns": nanos(summary.notes.gpu.busy), "gpu_dropped": summary.notes.gpu.dropped,
        "gpu_launches_without_work": summary.notes.gpu.launches_without_work,
        "is_cut_short": summary.notes.is_cut_short(),
    })
}

/// JSON needs no escape for most of what a terminal acts on, but allows one.
pub fn write_json(json: &Value, out: &mut impl Write) -> io::Result<()> {
    format!("{json:#}\n").chars().try_for_each(|char| match char {
        _ if char != '\n' && is_control(char) => write!(out, "\\u{:04x}", u32::from(char)),
        _ => write!(out, "{char}"),
    })
}

/// The titles are those of the first record, or of a plain row if there is none.
pub fn write_csv(records: &[Record], out: &mut impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        records.first().unwrap_or(&record(&Row::default())).iter().map(|(title, _)| title),
    )?;
    for record in records {
        csv.write_record(record.iter().map(|(_, value)| match value {
            Value::Null => String::new(),
            Value::String(text) => spreadsheet_text(&Printable(text).to_string()),
            other => other.to_string(),
        }))?;
    }
    csv.flush()
}

/// Puts an apostrophe before what a spreadsheet might take for a formula, a number, a date or a truth value.
fn spreadsheet_text(text: &str) -> String {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let lowercase = text.trim_end().to_lowercase();
    let is_date = MONTHS.iter().any(|month| lowercase.starts_with(month))
        && lowercase.ends_with(|last: char| last.is_ascii_digit());
    let is_word = text.starts_with(|first: char| first.is_alphabetic() || "_</[".contains(first));
    if is_word && !is_date && lowercase.parse::<bool>().is_err() {
        text.into()
    } else {
        format!("'{text}")
    }
}

/// A code span, in which nothing is markup, a link or a mention. Only a table's own bar needs an escape.
pub fn markdown_text(text: &str) -> String {
    let longest_run = text.split(|char| char != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run + 1);
    let gap = if longest_run > 0 || text.trim() != text || text.is_empty() { " " } else { "" };
    format!("{fence}{gap}{}{gap}{fence}", text.replace('|', "\\|"))
}

/// A future or a start/end range has its waiting too, so that the stacks under it add up to its time.
pub fn write_folded(view: &Breakdown, out: &mut impl Write) -> io::Result<()> {
    let mut stack = Vec::new();
    for row in view.rows() {
        stack.truncate(row.depth);
        stack.push(frame(row));
        let own = row.self_time + if row.polls > 0 { row.waiting } else { Duration::ZERO };
        let own = if row.is_kernel { row.gpu_time } else { own };
        if !row.is_heading && !own.is_zero() {
            writeln!(out, "{} {}", stack.join(";"), own.as_nanos())?;
        }
    }
    Ok(())
}

/// inferno would take a number at the end of a name for a second count, and a line that starts with `#` for a comment.
fn frame(row: &Row) -> String {
    let mut name = Title(row).to_string().trim().replace(';', ",");
    let is_count = |word: &str| word.chars().all(|char| char.is_ascii_digit() || char == '.');
    if let Some(space) = name.rfind(' ').filter(|&space| is_count(&name[space + 1..])) {
        name.replace_range(space..=space, "_");
    }
    if name.is_empty() || name.starts_with('#') { format!("_{name}") } else { name }
}
