//! Hot spots as a text table, and what they suggest that the user do.

use super::text::{file_and_line, within_registry};
use super::units::SampledTime;
use crate::event::Owner;
use crate::printable::Printable;
use crate::summary::{HotSpot, Summary};
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

/// A dependency with this share of the CPU time is worth marking.
const WORTH_MARKING: f64 = 0.1;

/// With fewer samples than this, the hot spots suggest nothing.
const MIN_SAMPLES: u32 = 10;

/// The file and line of a hot spot, or else its library. The C library's source is of no use to
/// most readers, so a shared library always goes by its name.
pub fn place(spot: &HotSpot) -> String {
    match (spot.owner, spot.source) {
        (Owner::Library(name), source) if source.is_none_or(|(file, _)| !file.ends_with(".rs")) => {
            Printable(name).to_string()
        }
        (_, Some(source)) => file_and_line(source),
        _ => Printable(spot.library.unwrap_or_default()).to_string(),
    }
}

pub fn write(f: &mut fmt::Formatter<'_>, summary: &Summary, spots: &[HotSpot]) -> fmt::Result {
    let Some(cpu) = summary.notes.cpu.filter(|_| !spots.is_empty()) else {
        return f.write_str("no CPU samples were recorded");
    };
    f.write_str("  share      cpu  hot spot")?;
    spots.iter().try_for_each(|spot| {
        let share = 100.0 * spot.cpu_time.div_duration_f64(cpu.time);
        let error = summary.outside.cpu_error(spot.cpu_time).div_duration_f64(spot.cpu_time);
        let time = SampledTime(spot.cpu_time, error);
        write!(f, "\n{share:>6.1}% {time:>8}  {}", Printable(spot.name))?;
        let place = place(spot);
        write!(f, "{}{place}", if place.is_empty() { "" } else { "  " })?;
        match &spot.range {
            Some(range) if range == spot.name => Ok(()),
            Some(range) => write!(f, "  under {}", Printable(range)),
            None => f.write_str("  outside any range"),
        }
    })
}

/// A line for each thing that would make the hot spots say more.
pub fn advice(summary: &Summary) -> Vec<String> {
    let Some(cpu) = summary.notes.cpu.filter(|cpu| cpu.time >= MIN_SAMPLES * cpu.period) else {
        return Vec::new();
    };
    let samples = || summary.rows_and_outside().flat_map(|row| &row.samples);
    let mut packages = BTreeMap::<_, Duration>::new();
    for (location, &time) in samples() {
        if let Owner::Package(name) = location.owner {
            *packages.entry(name).or_default() += time;
        }
    }
    packages.retain(|name, time| {
        *time >= cpu.time.mul_f64(WORTH_MARKING) && !has_ranges(summary, name)
    });

    let mut lines = Vec::new();
    if !packages.is_empty() {
        let share = 100.0 * packages.values().sum::<Duration>().div_duration_f64(cpu.time);
        let names = Vec::from_iter(packages.into_keys()).join(",");
        lines.push(format!(
            "{share:.0}% of the CPU time is in dependencies with no ranges; to see their calls, give `cargo ranges` --mark {}",
            Printable(&names)
        ));
    }
    let in_program = || {
        let locations = samples().map(|(location, _)| location);
        locations.filter(|location| matches!(location.owner, Owner::Program | Owner::Package(_)))
    };
    if in_program().next().is_some() && in_program().all(|location| location.source.is_none()) {
        lines.push(
            "the hot spots lack lines and inlined functions; set `debug = \"limited\"` and `strip = false` in the Cargo profile"
                .into(),
        );
    }
    lines
}

/// Whether any range is in this package's folder, or has the name of its crate.
fn has_ranges(summary: &Summary, package: &str) -> bool {
    let (folder, path) = (format!("{package}-"), format!("{}::", package.replace('-', "_")));
    summary.rows().iter().any(|row| {
        let rest = row.source.and_then(|(file, _)| within_registry(file).strip_prefix(&folder));
        rest.is_some_and(|version| version.starts_with(|first: char| first.is_ascii_digit()))
            || row.name.trim_start_matches('<').starts_with(&path)
    })
}
