//! Finds the sites to leave out, so that the rows around them are no longer distorted by overhead.

use super::aggregate::Aggregate;
use super::labels::{Label, LabelId};
use super::tree::PathId;
use crate::report::{Flood, Row};
use crate::site::OWN_DOMAIN;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// The most sites that a cure names.
const MOST_FLOODS: usize = 20;

/// A range that lasts as long as this many ranges cost is no flood.
const HEAVY: u64 = 100;

impl Aggregate {
    /// The sites with 19 in 20 of the recorded calls inside the distorted `rows`. `cost` is that of a range.
    pub(super) fn floods(
        &self,
        rows: &BTreeMap<LabelId, Row>,
        cost: u64,
        wall: Duration,
    ) -> Vec<Flood> {
        if !rows.values().any(Row::is_distorted) {
            return Vec::new();
        }
        let least_heavy = Duration::from_nanos(HEAVY.saturating_mul(cost));
        let row = |label: LabelId| rows.get(&self.labels[label].row);
        // Anything may be inside a start/end range, or around a stray.
        let is_any_inside = rows.values().any(|row| row.is_start_end && row.is_distorted());
        let is_inside = |path: PathId| {
            let mut around = self.tree.upwards(path).filter_map(|path| row(path.label));
            is_any_inside || self.tree[path].is_stray || around.any(Row::is_distorted)
        };
        let slow = self.tree.paths.iter().filter(|path| {
            let own = path.totals.row(None);
            own.total > wall / 20 && own.mean() > least_heavy
        });
        let slow = BTreeSet::from_iter(slow.map(|path| self.labels[path.label].site.name));
        let (mut inside, mut heavy) = (BTreeMap::<&str, Flood>::new(), BTreeSet::new());
        let mut add = |name, calls, mean: Option<Duration>| {
            let has_slow_calls = slow.contains(name);
            let flood =
                inside.entry(name).or_insert(Flood { name, calls: 0, mean, has_slow_calls });
            flood.calls += calls;
            flood.mean = flood.mean.zip(mean).map(|(a, b)| a.max(b));
        };
        for (id, path) in (0..).zip(&self.tree.paths) {
            let Label { site, is_start_end, .. } = self.labels[path.label];
            // A site that is sampled costs about as little as one that is left out.
            let Some(row) = row(path.label).filter(|row| !row.is_estimated) else { continue };
            // A range that recurses is inside itself.
            if !is_start_end && site.domain != OWN_DOMAIN && is_inside(id) {
                add(site.name, path.totals.calls, Some(row.mean()));
            }
            if row.mean() > least_heavy {
                heavy.insert(site.name);
            }
        }
        for (&(path, _), &(site, calls)) in &self.unnested {
            if path.map_or(is_any_inside, is_inside) {
                add(site.name, calls, None);
            }
        }
        // Too few calls to be the cause.
        inside
            .retain(|_, flood| least_heavy.mul_f64(flood.calls as f64 / HEAVY as f64) > wall / 100);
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
