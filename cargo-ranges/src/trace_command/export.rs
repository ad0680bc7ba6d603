//! Writes records in the formats that other programs read. In each, a user's text stays text.

use range_formats::JsonValue;
use range_report::event::Value;
use range_report::tables::{Record, Report, counter_record, summary_record};
use range_report::{Printable, Summary, is_control};
use serde_json::{Value as Json, json};
use std::io::{self, Write};

/// A float that isn't finite becomes null.
fn to_json(value: &Option<Value>) -> Json {
    match value {
        Some(Value::Unsigned(number)) => json!(number),
        Some(Value::Float(number)) => json!(number),
        other => json!(other.as_ref().map(JsonValue)),
    }
}

fn object(record: &Record) -> Json {
    record.iter().map(|(key, value)| (*key, to_json(value))).collect()
}

pub fn report_to_json(summary: &Summary, report: &Report<'_>) -> Json {
    let mut json = object(&summary_record(summary));
    json["rows"] = report.records().iter().map(object).collect();
    json["counters"] = summary.counters().iter().map(|one| object(&counter_record(one))).collect();
    json["muted"] = summary.muted().into();
    json
}

pub fn slow_calls_to_json(report: &Report<'_>) -> Json {
    let calls = report.slow_calls().into_iter().map(|call| {
        let mut json = object(&call.call);
        json["fields"] =
            call.fields.iter().map(|(name, value)| (*name, json!(JsonValue(value)))).collect();
        json["rows"] = call.rows.iter().map(object).collect();
        json
    });
    json!({ "calls": Vec::from_iter(calls) })
}

/// The rows of all the calls in one list, each with the number of its call.
pub fn slow_calls_to_records(report: &Report<'_>) -> Vec<Record> {
    let calls = (1..).zip(report.slow_calls());
    let rows = calls.flat_map(|(number, call)| call.rows.into_iter().map(move |row| (number, row)));
    rows.map(|(number, row)| [vec![("call", Some(Value::Unsigned(number)))], row].concat())
        .collect()
}

/// JSON requires no escape for most of the characters that a terminal acts on, so this adds those
/// escapes.
pub fn write_json(json: &Json, out: &mut impl Write) -> io::Result<()> {
    format!("{json:#}\n").chars().try_for_each(|char| match char {
        _ if char != '\n' && is_control(char) => write!(out, "\\u{:04x}", u32::from(char)),
        _ => write!(out, "{char}"),
    })
}

/// The titles are those of the first record, or of the report's kind of row if there is none.
pub fn write_csv(records: &[Record], report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        records.first().unwrap_or(&report.blank_record()).iter().map(|(title, _)| title),
    )?;
    for record in records {
        csv.write_record(record.iter().map(|(_, value)| match to_json(value) {
            Json::Null => String::new(),
            Json::String(text) => spreadsheet_text(&Printable(&text).to_string()),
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

/// Makes the text a code span, in which nothing is markup, a link or a mention. Only the bar that
/// separates a table's cells needs an escape there.
pub fn markdown_text(text: &str) -> String {
    let longest_run = text.split(|char| char != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run + 1);
    let gap = if longest_run > 0 || text.trim() != text || text.is_empty() { " " } else { "" };
    format!("{fence}{gap}{}{gap}{fence}", text.replace('|', "\\|"))
}
