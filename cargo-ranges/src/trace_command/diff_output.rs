//! The changes as a table, as JSON or as Markdown.

use super::export::{markdown_text, write_json};
use range_report::Measure;
use range_report::diff::{Amounts, Change, Verdict};
use range_report::tables::{Bytes, HumanTime, Title};
use serde_json::json;
use std::io::{self, Write};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Markdown,
}

/// Beyond this share of the old time, noise reads better as a time than as a percentage.
const MAX_NOISE_PERCENT: f64 = 100.0;

fn titles(measure: Measure, has_gpu: bool) -> Vec<&'static str> {
    let own: &[_] = match measure {
        Measure::Time => &["old time", "new time", "change", "noise", "own growth"],
        Measure::Cpu => &["old cpu", "new cpu", "change", "noise", "own growth"],
        Measure::Calls => &["change"],
        Measure::Allocations => &["old allocs", "new allocs", "change", "old bytes", "new bytes"],
    };
    let gpu: &[_] = if has_gpu { &["old gpu", "new gpu", "change"] } else { &[] };
    [&["old calls", "new calls"], own, gpu].concat()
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
    let titles = titles(measure, changes.iter().any(|change| change.gpu.is_some()));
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
        let remark = match change.verdict {
            Verdict::Passed => "",
            Verdict::TooSmall => " (under 1% of the run)",
            Verdict::Noise => " (within the noise)",
            Verdict::Failed => match (format, measure.is_exact()) {
                (Format::Markdown, true) => " **(too many)**",
                (Format::Markdown, false) => " **(too slow)**",
                (_, true) => " (too many)",
                (_, false) => " (too slow)",
            },
        };
        writeln!(out, "{}", line(&cells(change, measure), &(title + remark)))?;
    }
    let also = if measure.is_exact() { "" } else { ", beyond the noise and by 1% of the run" };
    limit.map_or(Ok(()), |limit| {
        writeln!(out, "\n{failures} of these grew by more than {limit}%{also}")
    })
}

fn time(nanos: f64) -> String {
    HumanTime(Duration::from_nanos(nanos as u64)).to_string()
}

fn cells(change: &Change<'_>, measure: Measure) -> Vec<String> {
    let Change { calls, amounts, own_growth, gpu, bytes, .. } = change;
    // The row for what is outside any range has amounts, but no calls.
    let has_side = |amounts: &Amounts, side: usize| calls[side] > 0 || amounts.totals[side] > 0.0;
    let compare = |amounts: &Amounts, text: fn(f64) -> String| {
        let [old, new] = [0, 1].map(|side| match has_side(amounts, side) {
            true => text(amounts.totals[side]),
            false => "-".into(),
        });
        let change = match amounts.percent() {
            _ if has_side(amounts, 0) && !has_side(amounts, 1) => "gone".into(),
            Some(percent) => format!("{percent:+.1}%"),
            None if amounts.growth() > 0.0 => "new".into(),
            None => "-".into(),
        };
        vec![old, new, change]
    };
    let count = |count: f64| format!("{count:.0}");
    let own = match measure {
        Measure::Calls => compare(amounts, count).split_off(2),
        Measure::Allocations => compare(amounts, count),
        Measure::Time | Measure::Cpu => {
            let noise = match 100.0 * amounts.noise / amounts.totals[0] {
                _ if amounts.percent().is_none() || !has_side(amounts, 1) => "-".into(),
                percent if percent <= MAX_NOISE_PERCENT => format!("{percent:.1}%"),
                _ => time(amounts.noise),
            };
            let sign = if *own_growth < 0.0 { '-' } else { '+' };
            [compare(amounts, time), vec![noise, format!("{sign}{}", time(own_growth.abs()))]]
                .concat()
        }
    };
    let bytes = bytes
        .iter()
        .flat_map(|bytes| compare(bytes, |n| Bytes(n as u64).to_string()).into_iter().take(2));
    let gpu = gpu.iter().flat_map(|gpu| compare(gpu, time));
    calls.iter().map(u64::to_string).chain(own).chain(bytes).chain(gpu).collect()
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
