//! The changes as a table, as JSON or as Markdown.

use super::export::{markdown_text, write_json};
use range_report::Measure;
use range_report::diff::{Change, Verdict};
use range_report::tables::{Title, change_cells, change_remark, change_titles};
use serde_json::json;
use std::io::{self, Write};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Markdown,
    /// One page for a browser, with a flame graph that is coloured by the change
    Html,
}

pub fn write(
    changes: &[Change<'_>],
    measure: Measure,
    limit: Option<f64>,
    format: Format,
    out: &mut impl Write,
) -> io::Result<()> {
    let failures = changes.iter().filter(|change| change.verdict == Verdict::Failed).count();
    if format == Format::Json {
        let rows = Vec::from_iter(changes.iter().map(|change| to_json(change, measure)));
        return write_json(
            &json!({ "rows": rows, "fail_above_percent": limit, "failures": failures }),
            out,
        );
    }
    let titles = change_titles(changes, measure);
    let line = |cells: &[String], name: &str| match format {
        Format::Markdown => format!("| {name} | {} |", cells.join(" | ")),
        _ => {
            let padded = cells
                .iter()
                .zip(&titles)
                .map(|(cell, title)| format!("{cell:>0$} ", title.len().max(8)));
            format!("{} {name}", String::from_iter(padded))
        }
    };
    writeln!(out, "{}", line(&Vec::from_iter(titles.iter().map(|&title| title.into())), "range"))?;
    if format == Format::Markdown {
        writeln!(out, "|---|{}", "--:|".repeat(titles.len()))?;
    }
    for change in changes {
        let title = Title(change.row).to_string();
        let title = if format == Format::Markdown { markdown_text(&title) } else { title };
        let remark = match (change_remark(change, measure), format, change.verdict) {
            (None, ..) => String::new(),
            (Some(remark), Format::Markdown, Verdict::Failed) => format!(" **({remark})**"),
            (Some(remark), ..) => format!(" ({remark})"),
        };
        writeln!(out, "{}", line(&change_cells(change, measure), &(title + &remark)))?;
    }
    let also = if measure.is_exact() { "" } else { ", beyond the noise and by 1% of the run" };
    limit.map_or(Ok(()), |limit| {
        writeln!(out, "\n{failures} of these grew by more than {limit}%{also}")
    })
}

fn to_json(change: &Change<'_>, measure: Measure) -> serde_json::Value {
    let Change { row, calls, amounts, own_growth, gpu, bytes, verdict } = change;
    let verdict = match verdict {
        Verdict::Passed => "passed",
        Verdict::TooSmall => "too_small",
        Verdict::Noise => "noise",
        Verdict::Failed => "failed",
    };
    let times = Some(*amounts).filter(|_| !measure.is_exact());
    let allocations = Some(*amounts).filter(|_| measure == Measure::Allocations);
    let mut json = json!({
        "name": row.name, "domain": row.domain, "module": row.module, "old_calls": calls[0], "new_calls": calls[1],
        "noise_ns": times.map(|times| times.noise as u64), "change_percent": amounts.percent(),
        "own_growth": *own_growth as i64, "verdict": verdict,
    });
    for (key, pair) in
        [("ns", times), ("gpu_ns", *gpu), ("allocations", allocations), ("allocated_bytes", *bytes)]
    {
        for (at, side) in ["old", "new"].into_iter().enumerate() {
            json[format!("{side}_{key}")] = pair.map(|pair| pair.totals[at] as u64).into();
        }
    }
    json
}
