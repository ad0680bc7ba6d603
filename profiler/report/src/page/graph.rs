//! The frames of the flame graph: the call paths, and the hot spots under them.

use super::table::Rows;
use crate::diff::{self, Amounts, Change};
use crate::printable::Printable;
use crate::summary::hot_spot::{self, Grouping};
use crate::summary::{Measure, Row, Summary};
use crate::tables::hot_spots;
use rustc_hash::FxHashMap;
use serde::Serialize;

/// What the widths of the frames stand for.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Width {
    Time,
    Cpu,
    Gpu,
    Calls,
    Allocations,
}

impl Width {
    const ALL: [Self; 5] = [Self::Time, Self::Cpu, Self::Gpu, Self::Calls, Self::Allocations];

    fn measure(self) -> Option<Measure> {
        Some(match self {
            Self::Time => Measure::Time,
            Self::Cpu => Measure::Cpu,
            Self::Gpu => return None,
            Self::Calls => Measure::Calls,
            Self::Allocations => Measure::Allocations,
        })
    }

    fn is_in(self, run: &Summary) -> bool {
        self.measure().map_or(!run.notes.gpu.busy.is_zero(), |measure| run.has(measure))
    }

    fn own(self, row: &Row) -> u64 {
        let own = self.measure().map_or(row.gpu_self_time.as_nanos(), |measure| measure.own(row));
        own.try_into().unwrap_or(u64::MAX)
    }
}

/// Each frame's own amount of one measure, without that of the frames under it.
#[derive(Serialize)]
struct Weights {
    measure: Width,
    own: Vec<u64>,
    /// Only a comparison has the amounts of the old runs, and the noise of each row.
    old: Option<Vec<u64>>,
    noise: Vec<u64>,
}

/// A frame comes after its parent.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Graph {
    /// How many frames before each frame its parent is, or zero if it has none.
    steps_to_parent: Vec<usize>,
    /// The row of each frame. For a hot spot, it is -1 less its index in `spots`.
    rows: Vec<i64>,
    /// The name and the place of each hot spot.
    spots: Vec<(String, String)>,
    weights: Vec<Weights>,
    /// The measure that the page opens with.
    first: Option<Width>,
}

/// The call paths of a run, each with whether it has amounts of its own. The heading of the paths that are
/// too deep has none, because its amounts are the sums of those paths.
fn paths(run: &Summary) -> impl Iterator<Item = (&Row, bool)> {
    let outside =
        Some(&run.outside).filter(|row| Width::ALL.iter().any(|width| width.own(row) > 0));
    let in_tree = run.tree.rows().iter().map(|row| (row, !row.is_heading));
    in_tree.chain(outside.map(|row| (row, true)))
}

impl Graph {
    fn push(&mut self, parent: Option<usize>, row: i64) -> usize {
        self.steps_to_parent.push(parent.map_or(0, |parent| self.rows.len() - parent));
        self.rows.push(row);
        self.rows.len() - 1
    }

    pub fn of_run<'a>(run: &'a Summary, goes_by_cpu: bool, rows: &mut Rows<'a>) -> Self {
        let widths = Width::ALL.into_iter().filter(|width| width.is_in(run));
        let weights = |measure| Weights { measure, own: Vec::new(), old: None, noise: Vec::new() };
        let mut graph = Self { weights: widths.map(weights).collect(), ..Self::default() };
        let (mut above, mut spots, mut times) = (Vec::new(), FxHashMap::default(), Vec::new());
        for (path, has_own) in paths(run) {
            above.truncate(path.depth);
            let frame = graph.push(above.last().copied(), rows.index(path) as i64);
            above.push(frame);
            times.resize(frame, None);
            times.push((!path.is_async()).then_some(path.time.as_nanos() as u64));
            for Weights { measure, own, .. } in &mut graph.weights {
                own.push(if has_own { measure.own(path) } else { 0 });
            }
            // A hot spot that is the range's own function needs no frame of its own.
            let all = hot_spot::of_rows([path], Grouping::ByFunction);
            for spot in all.iter().filter(|spot| spot.name != path.name) {
                let index = *spots.entry((spot.name, spot.source)).or_insert_with(|| {
                    graph.spots.push((Printable(spot.name).to_string(), hot_spots::place(spot)));
                    graph.spots.len() - 1
                });
                graph.push(Some(frame), -1 - index as i64);
                for Weights { measure, own, .. } in &mut graph.weights {
                    // Samples can give a path more CPU time than it has wall time.
                    let fit = path.self_time.div_duration_f64(path.cpu_self_time).min(1.0);
                    let nanos = match measure {
                        Width::Cpu => spot.cpu_time,
                        Width::Time => spot.cpu_time.mul_f64(fit),
                        _ => Default::default(),
                    };
                    let moved = own[frame].min(nanos.as_nanos() as u64);
                    own[frame] -= moved;
                    own.push(moved);
                }
            }
        }
        graph.take_out_waits(&times);
        graph
            .weights
            .retain(|all| all.measure == Width::Time || all.own.iter().any(|&own| own > 0));
        let on_host = run.rows.iter().filter(|row| !row.is_gpu_wait).map(|row| row.self_time).sum();
        graph.first = Some(match goes_by_cpu {
            _ if run.notes.gpu.busy > on_host => Width::Gpu,
            true => Width::Cpu,
            false => Width::Time,
        });
        graph
    }

    /// A thread that waits for its futures or its workers has that wait as self time, and they have the same
    /// time as theirs. So a frame that has one of `times` keeps only what the frames under it leave of that.
    fn take_out_waits(&mut self, times: &[Option<u64>]) {
        let Some(wall) = self.weights.iter_mut().find(|all| all.measure == Width::Time) else {
            return;
        };
        let mut under = vec![0_u64; wall.own.len()];
        for (frame, own) in wall.own.iter_mut().enumerate().rev() {
            if let Some(Some(time)) = times.get(frame) {
                *own = time.saturating_sub(under[frame]).min(*own);
            }
            // A frame with no parent adds to its own sum, which is not read again.
            let (parent, total) =
                (frame - self.steps_to_parent[frame], own.saturating_add(under[frame]));
            under[parent] = under[parent].saturating_add(total);
        }
    }

    /// It has every path of any run. The first of `rows` are those of the changes.
    pub fn of_changes<'a>(
        runs: &'a [Vec<Summary>; 2],
        changes: &[Change<'_>],
        measure: Measure,
        rows: &mut Rows<'a>,
    ) -> Self {
        let (mut graph, mut frames) = (Self::default(), FxHashMap::default());
        let mut frames_of = |run: &'a Summary| {
            let mut above = Vec::new();
            Vec::from_iter(paths(run).filter_map(|(path, has_own)| {
                above.truncate(path.depth);
                let (parent, row) = (above.last().copied(), rows.index(path) as i64);
                let frame = *frames.entry((parent, row)).or_insert_with(|| graph.push(parent, row));
                above.push(frame);
                has_own.then_some((frame, path))
            }))
        };
        let sides = runs.each_ref().map(|all| Vec::from_iter(all.iter().map(&mut frames_of)));

        // The noise of a time is known only for what was compared.
        let has_gpu = changes.iter().any(|change| change.gpu.is_some());
        let is_known = |width: &Width| match width.measure() {
            Some(other) if other.is_exact() => runs.iter().flatten().all(|run| run.has(other)),
            Some(other) => other == measure,
            None => has_gpu,
        };
        for width in Width::ALL.into_iter().filter(is_known) {
            let [old, own] = sides.each_ref().map(|side| {
                let mut amounts = vec![vec![0.0; side.len()]; graph.rows.len()];
                for (run, paths) in side.iter().enumerate() {
                    paths
                        .iter()
                        .for_each(|&(frame, path)| amounts[frame][run] += width.own(path) as f64);
                }
                Vec::from_iter(amounts.into_iter().map(|all| diff::typical(all).round() as u64))
            });
            let amounts = |change: &Change<'_>| -> Option<Amounts> {
                width
                    .measure()
                    .map_or(change.gpu, |own| (!own.is_exact()).then_some(change.amounts))
            };
            let noise = changes.iter().filter_map(amounts).map(|amounts| amounts.noise as u64);
            graph.weights.push(Weights {
                measure: width,
                own,
                old: Some(old),
                noise: noise.collect(),
            });
        }
        graph.first = Width::ALL.into_iter().find(|width| width.measure() == Some(measure));
        graph
    }
}
