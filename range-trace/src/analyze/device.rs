//! Adds work on the GPU to the totals of the ranges that launched it.

use super::aggregate::{Aggregate, GroupId, Groups, OTHER_THREADS};
use super::call::Call;
use super::launches::{Launch, Scope};
use super::totals::Totals;
use crate::event::{Time, Values, Work, to_float};
use crate::lock::lock;
use crate::site::{OUTSIDE, Site, UNSEEN};
use std::iter::successors;

/// After this many pairs of a range and a kernel, the new kernels of each range share a row.
const MOST_KERNEL_ROWS: usize = 20_000;

/// Where a file has to put one piece of work.
pub struct Placed {
    pub began: Time,
    /// Whether it is the first of a launch that the file has.
    pub has_arrow: bool,
}

impl Aggregate {
    pub fn add_launch(&mut self, pid: u32, id: u32, launch: Launch) {
        if let Some(old) = self.launches.add((pid, id), launch) {
            self.settle(&old);
        }
    }

    /// `None` if it is no part of this recording.
    pub fn add_work(
        &mut self,
        pid: u32,
        site: &'static Site,
        work: Work,
        time: Time,
        values: &Values,
    ) -> Option<Placed> {
        let key = (pid, work.launch);
        let known = self.launches.get_mut(key).cloned();
        let is_known = known.is_some();
        let mut launch = known.unwrap_or_else(|| Launch {
            time: 0,
            thread: OTHER_THREADS,
            place: None,
            scope: None,
            focus: None,
            nanos: None,
            expects_work: false,
            is_wanted: !self.launches.is_before_all(key),
        });
        if !launch.is_wanted {
            return None;
        }
        let place = *launch.place.get_or_insert_with(|| {
            let label = self.labels.find(if is_known { &OUTSIDE } else { &UNSEEN }, None, false);
            let account = self.account(label, launch.thread, None, false);
            self.add(&account, &Call { calls: 1, ..Call::default() });
            account.place
        });
        // The two clocks agree only to within microseconds.
        let placed = Placed {
            began: time.max(launch.time + 1),
            has_arrow: is_known && launch.nanos.is_none(),
        };
        launch.nanos = Some(launch.nanos.unwrap_or_default().saturating_add(work.nanos));
        match self.launches.get_mut(key) {
            Some(known) => *known = launch,
            None => self.settle(&launch),
        }

        self.busy.add(pid, time, time.saturating_add(work.nanos));
        let row = self.labels[place.label].row;
        let has_room =
            self.kernels.len() < MOST_KERNEL_ROWS || self.kernels.contains_key(&(row, site.name));
        let totals = self
            .kernels
            .entry((row, if has_room { site.name } else { "other kernels" }))
            .or_default();
        let call = Call {
            calls: 1,
            elapsed: Some(work.nanos),
            total: work.nanos as i64,
            time: work.nanos as i64,
            payload: values.payload.map(to_float),
            ..Call::default()
        };
        totals.add(&call, false);
        totals.add_gpu(work.nanos, true);
        Some(placed)
    }

    /// No more work will come.
    pub fn settle_all(&mut self) {
        let mut launches = Vec::from_iter(std::mem::take(&mut self.launches).into_all());
        launches.sort_by_key(|launch| launch.time);
        launches.iter().for_each(|launch| self.settle(launch));
        self.busy.finish();
    }

    /// Adds a launch's work to each range that it came from, once however often that is inside itself.
    fn settle(&mut self, launch: &Launch) {
        self.launches_without_work +=
            u64::from(launch.expects_work && launch.is_wanted && launch.nanos.is_none());
        let (Some(place), Some(nanos)) = (launch.place, launch.nanos) else { return };
        self.tree.add_gpu(place.path, nanos);
        launch.focus.iter().for_each(|focus| focus.add_gpu(nanos));

        let own = ids(self.groups_of(place.label, launch.thread));
        let labels = Vec::from_iter(self.tree.upwards(place.path).skip(1).map(|path| path.label));
        let mut groups = Vec::from_iter(own.clone());
        groups
            .extend(labels.into_iter().flat_map(|label| ids(self.groups_of(label, launch.thread))));
        groups.sort_unstable();
        groups.dedup();
        for group in groups {
            let totals: &mut Totals = &mut self.groups[group as usize].1;
            totals.add_gpu(nanos, own.clone().any(|own| own == group));
        }

        let mut seen = Vec::new();
        let scopes = successors(launch.scope.as_deref(), |scope| scope.outer.as_deref());
        for (outwards, Scope { row, fields, .. }) in scopes.enumerate() {
            for field in lock(fields).iter() {
                let is_new = [
                    !seen.iter().any(|(other, _)| other == field),
                    !seen.iter().any(|(other, other_row)| other == field && other_row == row),
                ];
                self.by_field.add_gpu(field, *row, is_new, nanos, outwards == 0);
                seen.push((field.clone(), *row));
            }
        }
    }
}

fn ids(groups: Groups) -> impl Iterator<Item = GroupId> + Clone {
    [groups.row, groups.thread, groups.row_of_thread]
        .into_iter()
        .chain(groups.category.into_iter().flatten())
}
