//! Finds the sites to leave out, so that the rows around them are no longer distorted by overhead.

use super::adder::Tally;
use super::labels::{Label, LabelId};
use super::paths::Node;
use crate::summary::{Flood, Row};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// The most sites that a cure names.
const MOST_FLOODS: usize = 20;

/// A range that lasts as long as this many ranges cost is no flood.
const HEAVY: u64 = 100;

impl Tally {
    /// The sites with 19 in 20 of the calls inside the distorted `rows`.
    pub(super) fn floods(&self, rows: &BTreeMap<LabelId, Row>, wall: Duration) -> Vec<Flood> {
        if !rows.values().any(Row::is_distorted) {
            return Vec::new();
        }
        let cost = self.processes.iter().map(|times| times.process.range_cost_ns).max();
        let least_heavy = Duration::from_nanos(HEAVY * cost.unwrap_or_default());
        let row = |node: &Node| &rows[&self.labels[node.label].row];
        // Anything may be inside a start/end range, or around a stray.
        let is_any_inside = rows.values().any(|row| row.is_start_end && row.is_distorted());
        let is_inside = |node: &Node| {
            let mut around = self.paths.above(node).chain([node]);
            is_any_inside || node.is_stray || around.any(|node| row(node).is_distorted())
        };
        let is_slow = |node: &&Node| {
            let (total, calls) = (node.totals.total(), node.totals.calls);
            total > wall / 20 && total.div_f64(calls as f64) > least_heavy
        };
        let slow = self.paths.nodes.iter().filter(is_slow);
        let slow = BTreeSet::from_iter(slow.map(|node| self.labels[node.label].site.name));
        let (mut inside, mut heavy) = (BTreeMap::<&str, Flood>::new(), BTreeSet::new());
        let mut add = |name, calls, mean: Option<Duration>| {
            let has_slow_calls = slow.contains(name);
            let flood =
                inside.entry(name).or_insert(Flood { name, calls: 0, mean, has_slow_calls });
            flood.calls += calls;
            flood.mean = flood.mean.zip(mean).map(|(a, b)| a.max(b));
        };
        for node in &self.paths.nodes {
            let Label { site, is_start_end, .. } = self.labels[node.label];
            // A range that recurses is inside itself.
            if !is_start_end && is_inside(node) {
                add(site.name, node.totals.calls, Some(row(node).mean()));
            }
            if row(node).mean() > least_heavy {
                heavy.insert(site.name);
            }
        }
        for (&(node, _), &(site, calls)) in &self.unnested {
            if node.map_or(is_any_inside, |node| is_inside(&self.paths.nodes[node as usize])) {
                add(site.name, calls, None);
            }
        }
        // A site that does real work elsewhere stays, if there are others to leave out.
        if inside.keys().any(|name| !heavy.contains(name)) {
            inside.retain(|name, _| !heavy.contains(name));
        }

        let mut floods = Vec::from_iter(inside.into_values());
        floods.sort_by_key(|flood| Reverse(flood.calls));
        let calls = |floods: &[Flood]| floods.iter().map(|flood| flood.calls).sum::<u64>();
        let is_enough = |&count: &usize| calls(&floods[count..]) <= calls(&floods) / 20;
        floods.truncate((0..MOST_FLOODS).find(is_enough).unwrap_or(MOST_FLOODS));
        floods
    }
}
