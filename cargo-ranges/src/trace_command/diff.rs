//! `range-trace diff`.

use super::diff_output::{self, Format};
use super::measure::{self, MeasureName};
use crate::{page, traces};
use anyhow::{Result, bail};
use range_report::diff::{self, Verdict};
use range_report::page::Page;
use range_report::{Details, Query, Summary, tables};
use std::io::Write;
use std::path::PathBuf;
use std::slice;

/// Compares each range between two runs or two sets of runs
#[derive(clap::Args)]
pub struct Options {
    #[arg(num_args = 2, value_names = ["OLD", "NEW"], required_unless_present_any = ["old", "new"])]
    pair: Vec<PathBuf>,
    /// Runs from before the change. The more there are, the better their noise is known
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "new", conflicts_with = "pair")]
    old: Vec<PathBuf>,
    /// Runs from after it
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "old", conflicts_with = "pair")]
    new: Vec<PathBuf>,
    /// What to compare. `calls` and `allocations` are exact, so one run on each side is enough
    #[arg(long, default_value = "time", ignore_case = true)]
    measure: MeasureName,
    /// Exits with 1 if a range grew by more than this. A time must also grow beyond its noise, and by 1% of the run
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim().parse().ok();
    number.filter(|n: &f64| n.is_finite() && *n >= 0.0).ok_or("write a percentage, such as 10%")
}

impl Options {
    /// Returns `false` if a range grew by too much.
    pub fn run(self, out: &mut impl Write) -> Result<bool> {
        let (old, new) =
            if self.pair.is_empty() { (&*self.old, &*self.new) } else { self.pair.split_at(1) };
        let runs = [self.read(old, false)?, self.read(new, true)?];
        let changes = diff::compare(&runs, self.measure.into(), self.fail_above);
        if self.fail_above.is_some() && changes.iter().all(|change| change.calls.contains(&0)) {
            let [old, new] = [old, new].map(|paths| paths[0].display());
            bail!("{old} and {new} have no range in common to compare");
        }
        if self.format == Format::Html {
            let title = format!("{} → {}", traces::title(old), traces::title(new));
            page::write(&Page::of_changes(&title, &runs, &changes, self.measure.into()), out)?;
        } else {
            diff_output::write(&changes, self.measure.into(), self.fail_above, self.format, out)?;
        }
        Ok(changes.iter().all(|change| change.verdict != Verdict::Failed))
    }

    fn read(&self, paths: &[PathBuf], is_new: bool) -> Result<Vec<Summary>> {
        let read = |path: &PathBuf| {
            let query = Query { details: Details::CumulativeTime, ..Query::default() };
            let run = traces::summary(slice::from_ref(path), query)?;
            let path = path.display();
            measure::require(self.measure.into(), &run, &path)?;
            tables::warnings(&run)
                .iter()
                .for_each(|line| traces::warn(format_args!("{path}: {line}")));
            // A run that did less would pass for a fast one.
            let is_partial = tables::is_cut_short(&run) || run.rows().is_empty() && paths.len() > 1;
            if self.fail_above.is_some() && is_partial && (is_new || paths.len() > 1) {
                bail!("{path} lacks part of its run, so it can't show that nothing grew");
            }
            Ok(run)
        };
        paths.iter().map(read).collect()
    }
}
