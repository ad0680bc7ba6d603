//! `range-trace diff`.

use super::input;
use crate::os;
use crate::report::{Human, Row, Summary, Title};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::slice;

/// Compares the mean time of each range in two runs
#[derive(clap::Args)]
pub struct Diff {
    old: PathBuf,
    new: PathBuf,
    /// Exits with 1 if a range's mean time grew by more than this, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim().parse().ok();
    number.filter(|n: &f64| n.is_finite() && *n >= 0.0).ok_or("write a percentage, such as 10%")
}

/// A range's rows in the old run and in the new.
#[derive(Default)]
struct Pair<'a>([Option<&'a Row>; 2]);

/// Without the waits for the recorder, which say nothing of the program.
fn mean(row: &Row) -> f64 {
    row.total.saturating_sub(row.waited).as_nanos() as f64 / row.calls as f64
}

fn gpu_mean(row: &Row) -> f64 {
    row.gpu_time.as_nanos() as f64 / row.calls as f64
}

type Measure = fn(&Row) -> f64;

impl Pair<'_> {
    /// In percent of the old mean. `None` unless both runs have the range, and either has such time.
    fn growth(&self, measure: Measure) -> Option<f64> {
        let [old, new] = [measure(self.0[0]?), measure(self.0[1]?)];
        (old > 0.0 || new > 0.0).then(|| 100.0 * (new - old) / old.max(1.0))
    }

    /// How many nanoseconds the change comes to, over all calls.
    fn weight(&self) -> f64 {
        let calls = self.0[1].or(self.0[0]).map_or(0, |row| row.calls);
        let change = |measure: Measure| {
            let [old, new] = self.0.map(|row| row.map_or(0.0, measure));
            (new - old).abs() * calls as f64
        };
        let own = |row: &Row| mean(row) - row.waited_for_gpu.as_nanos() as f64 / row.calls as f64;
        change(own).max(change(gpu_mean))
    }

    /// The old mean, the new one and the change.
    fn cells(&self, measure: Measure) -> String {
        let shown = |row| Human(std::time::Duration::from_nanos(measure(row) as u64)).to_string();
        let [old, new] = self.0.map(|row| row.map_or("-".into(), shown));
        let change = match (self.0, self.growth(measure)) {
            (_, Some(growth)) => format!("{growth:+.1}%"),
            ([_, None], _) => "gone".into(),
            ([None, _], _) => "new".into(),
            _ => "-".into(),
        };
        format!(" {old:>8} {new:>8} {change:>8}")
    }
}

fn pairs(runs: &[Summary; 2]) -> Vec<Pair<'_>> {
    let mut by_name = BTreeMap::<_, Pair<'_>>::new();
    for (side, run) in runs.iter().enumerate() {
        for row in run.rows() {
            by_name.entry((&row.name, row.domain, row.module, row.is_merged)).or_default().0
                [side] = Some(row);
        }
    }
    let mut pairs = Vec::from_iter(by_name.into_values());
    pairs.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
    pairs
}

impl Diff {
    /// Returns `false` if a range grew by too much.
    pub fn run(self, out: &mut impl Write) -> io::Result<bool> {
        let runs = [
            input::summary(slice::from_ref(&self.old))?,
            input::summary(slice::from_ref(&self.new))?,
        ];
        for (path, run) in [&self.old, &self.new].into_iter().zip(&runs) {
            let path = path.display();
            run.notes.gaps().iter().for_each(|gap| os::warn(format_args!("{path}: {gap}")));
        }
        if self.fail_above.is_some() && runs[1].notes.is_cut_short() && runs[1].unfinished() > 0 {
            let new = self.new.display();
            return Err(io::Error::other(format!(
                "{new} stops inside some ranges, so it can't show that they didn't grow"
            )));
        }
        let pairs = pairs(&runs);
        if self.fail_above.is_some() && pairs.iter().all(|pair| pair.0.iter().any(Option::is_none))
        {
            let [old, new] = [&self.old, &self.new].map(|path| path.display());
            return Err(io::Error::other(format!(
                "{old} and {new} have no range in common to compare"
            )));
        }
        // A run whose GPU time could not be had would pass for one with none.
        let has_gpu = runs.iter().any(|run| !run.notes.gpu.busy.is_zero())
            && runs
                .iter()
                .all(|run| !run.notes.gpu.busy.is_zero() || run.notes.gpu.obstacles.is_empty());
        let measures: &[Measure] = if has_gpu { &[mean, gpu_mean] } else { &[mean] };
        let gpu_titles = if has_gpu { "  old gpu  new gpu   change" } else { "" };
        writeln!(out, "old calls new calls old mean new mean   change{gpu_titles}  range")?;
        let mut failures = 0;
        for pair in &pairs {
            let [old_calls, new_calls] = pair.0.map(|row| row.map_or(0, |row| row.calls));
            let cells = String::from_iter(measures.iter().map(|&measure| pair.cells(measure)));
            let mut growths = measures.iter().filter_map(|&measure| pair.growth(measure));
            let has_failed =
                self.fail_above.is_some_and(|most| growths.any(|growth| growth > most));
            failures += usize::from(has_failed);
            let title =
                pair.0[1].or(pair.0[0]).map(|row| Title(row).to_string()).unwrap_or_default();
            let verdict = if has_failed { " (too slow)" } else { "" };
            writeln!(out, "{old_calls:>9} {new_calls:>9}{cells}  {title}{verdict}")?;
        }
        if let Some(most) = self.fail_above {
            writeln!(out, "\n{failures} of these grew by more than {most}%")?;
        }
        Ok(failures == 0)
    }
}
