//! The changes as a table, as JSON or as Markdown.

use super::export::{markdown_text, write_json};
use range_report::diff::{Change, Times, Verdict};
use range_report::tables::{HumanTime, Title};
use serde_json::json;
use std::io::{self, Write};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Markdown,
}

const TITLES: [&str; 9] = [
    "old calls",
    "new calls",
    "old time",
    "new time",
    "change",
    "noise",
    "old gpu",
    "new gpu",
    "change",
];

pub fn write(
    changes: &[Change<'_>],
    limit: Option<f64>,
    format: Format,
    out: &mut impl Write,
) -> io::Result<()> {
    let failures = changes.iter().filter(|change| change.verdict == Verdict::Failed).count();
    if format == Format::Json {
        let rows = Vec::from_iter(changes.iter().map(to_json));
        return write_json(
            &json!({ "rows": rows, "fail_above_percent": limit, "failures": failures }),
            out,
        );
    }
    let has_gpu = changes.iter().any(|change| change.gpu.is_some());
    let titles =
        Vec::from_iter(TITLES[..if has_gpu { 9 } else { 6 }].iter().map(|&title| title.into()));
    let line = |cells: &[String], name: &str| match format {
        Format::Markdown => format!("| {name} | {} |", cells.join(" | ")),
        _ => {
            let padded = cells
                .iter()
                .zip(TITLES)
                .map(|(cell, title)| format!("{cell:>0$} ", title.len().max(8)));
            format!("{} {name}", String::from_iter(padded))
        }
    };
    writeln!(out, "{}", line(&titles, "range"))?;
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
            Verdict::Failed if format == Format::Markdown => " **(too slow)**",
            Verdict::Failed => " (too slow)",
        };
        writeln!(out, "{}", line(&cells(change), &(title + remark)))?;
    }
    limit.map_or(Ok(()), |limit| writeln!(out, "\n{failures} of these grew by more than {limit}%, beyond the noise and by 1% of the run"))
}

fn cells(Change { calls, host, gpu, .. }: &Change<'_>) -> Vec<String> {
    let compare = |times: &Times| {
        let time = |side: usize| match calls[side] {
            0 => "-".into(),
            _ => HumanTime(Duration::from_nanos(times.totals[side] as u64)).to_string(),
        };
        let change = match (calls, times.percent()) {
            ([old, 0], _) if *old > 0 => "gone".into(),
            (_, Some(percent)) => format!("{percent:+.1}%"),
            _ if times.growth() > 0.0 => "new".into(),
            _ => "-".into(),
        };
        [time(0), time(1), change]
    };
    let noise = host
        .percent()
        .filter(|_| calls[1] > 0)
        .map_or("-".into(), |_| format!("{:.1}%", 100.0 * host.noise / host.totals[0]));
    let calls = calls.iter().map(u64::to_string);
    calls.chain(compare(host)).chain([noise]).chain(gpu.iter().flat_map(compare)).collect()
}

fn to_json(Change { row, calls, host, gpu, verdict }: &Change<'_>) -> serde_json::Value {
    let verdict = match verdict {
        Verdict::Passed => "passed",
        Verdict::TooSmall => "too_small",
        Verdict::Noise => "noise",
        Verdict::Failed => "failed",
    };
    let [old_gpu, new_gpu] = [0, 1].map(|side| gpu.map(|gpu| gpu.totals[side] as u64));
    json!({
        "name": row.name, "domain": row.domain, "module": row.module, "old_calls": calls[0], "new_calls": calls[1],
        "old_ns": host.totals[0] as u64, "new_ns": host.totals[1] as u64, "noise_ns": host.noise as u64,
        "change_percent": host.percent(), "old_gpu_ns": old_gpu, "new_gpu_ns": new_gpu, "verdict": verdict,
    })
}
