//! All the totals, and which of them each call is added to.

use super::by_field::ByField;
use super::call::Contribution;
use super::labels::{LabelId, Labels};
use super::query::{Details, Query, Window};
use super::slowest::{InSlowCall, Slowest};
use super::totals::Totals;
use super::tree::{PathId, Placement, Tree};
use super::waterfall::{Waterfall, Waterfalls};
use crate::event::{Fields, Location, NoGpuTime, Site, ThreadKey, Time, Values};
use crate::summary::{Counter, CumulativeTime, Unfinished};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The threads after this many share [`OTHER_THREADS`].
const MAX_THREADS: usize = 1024;
/// With this many groups, each new pair of a row and a thread goes to [`OTHER_THREADS`] too.
const MAX_GROUPS: usize = 100_000;

/// An index into [`Aggregate::threads`], or else [`OTHER_THREADS`].
pub type ThreadIndex = u32;
pub const OTHER_THREADS: ThreadIndex = ThreadIndex::MAX;

/// A thread, as the totals know it.
#[derive(Clone, Copy, Default)]
pub struct ThreadRef {
    pub pid: u32,
    pub index: ThreadIndex,
}

#[derive(Clone)]
pub struct ThreadName {
    pub key: ThreadKey,
    pub os_id: Option<u64>,
    pub name: Option<String>,
}

/// A set of calls that has totals. A row is identified by its first label, and `None` is all rows.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Group {
    Row(LabelId),
    Thread(ThreadIndex, Option<LabelId>),
    Category(&'static str, Option<LabelId>),
}

/// An index into [`Aggregate::groups`].
pub type GroupId = u32;

/// The groups that the calls of one label on one thread are in.
#[derive(Clone, Copy)]
pub struct Groups {
    pub row: GroupId,
    pub thread: GroupId,
    row_of_thread: GroupId,
    /// The whole category, and the row within it.
    category: Option<[GroupId; 2]>,
}

impl Groups {
    pub fn all(self) -> impl Iterator<Item = GroupId> {
        let category = self.category.into_iter().flatten();
        [self.row, self.thread, self.row_of_thread].into_iter().chain(category)
    }
}

/// For each group of a call, whether the call is inside another call of that group on its thread.
/// The outer call covers the time of the inner one, which must not count again.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    pub row: bool,
    pub thread: bool,
    pub category: [bool; 2],
}

/// The totals that a range is added to.
#[derive(Clone)]
pub struct Attribution {
    pub placement: Placement,
    pub thread: ThreadRef,
    pub groups: Groups,
    pub nesting: Nesting,
    pub slow_call: Option<InSlowCall>,
    /// That of the call itself if it is timed, and otherwise that of its nearest timed caller.
    pub waterfall: Option<Arc<Waterfall>>,
    /// `false` if the range is not under [`Query::within`], and so is added to nothing.
    pub is_wanted: bool,
    /// Whether it is that of a shed poll.
    pub is_shed_poll: bool,
}

impl Attribution {
    /// The groups for the `row` and the `category` of [`Nesting`], in that order.
    #[inline]
    pub fn nestable_groups(&self) -> impl Iterator<Item = GroupId> + use<> {
        let Groups { row, category, .. } = self.groups;
        let category = category.filter(|_| self.is_wanted).into_iter().flatten();
        self.is_wanted.then_some(row).into_iter().chain(category)
    }
}

/// What is known of CPU time and allocations, besides the totals of the ranges.
#[derive(Clone, Default)]
pub struct Usages {
    /// The nanoseconds between two samples, if any process was sampled.
    pub cpu_period: Option<u64>,
    pub has_stood_down: bool,
    pub descheduled: u64,
    pub has_allocations: bool,
    /// What was used outside any range.
    pub outside: Totals,
    /// The CPU time at each location, in each path or outside any range.
    pub hot_spots: FxHashMap<(Option<PathId>, Location), u64>,
}

/// The path that has polled a future, and the future's label.
type PolledIn = (Option<PathId>, LabelId);

#[derive(Clone, Default)]
pub struct Aggregate {
    pub window: Window,
    within: Option<String>,
    details: Details,
    /// How many processes have had a wall time of their own.
    pub clocks: usize,
    /// When the first process of the latest clock began.
    pub clock_began: Time,

    pub labels: Labels,
    pub tree: Tree,
    pub groups: Vec<(Group, Totals)>,
    group_ids: FxHashMap<Group, GroupId>,
    groups_of: FxHashMap<(LabelId, ThreadIndex), Groups>,
    /// The threads that have had a range.
    pub threads: Vec<ThreadName>,
    /// Where timed futures belong and whether they are wanted, by the path that polled them and their
    /// label. It is `None` if those have had several parents.
    pub polled: FxHashMap<PolledIn, Option<(Placement, bool)>>,
    pub by_field: ByField,
    /// By the row that launched them, and their name.
    pub kernels: FxHashMap<(LabelId, &'static str), Totals>,
    /// By their row. Each has the time of its latest sample.
    pub counters: BTreeMap<LabelId, (Counter, Time)>,
    pub slowest: Option<Slowest>,
    /// For [`Details::Calls`].
    pub waterfalls: Option<Waterfalls>,
    pub usages: Usages,
    /// For [`Details::ByProcess`], by the row and the process.
    pub by_process: FxHashMap<LabelId, FxHashMap<u32, i64>>,
    /// For [`Details::CumulativeTime`], by the row.
    pub cumulative: FxHashMap<LabelId, CumulativeTime>,

    // The rest becomes the summary's `Notes`, which describes each of these.
    pub muted: BTreeSet<String>,
    pub waited: u64,
    pub overhead: u64,
    pub lost: u64,
    pub out_of_order: u64,
    pub unfinished: Unfinished,
    pub has_reached_limit: bool,
    pub gpu_busy: u64,
    pub gpu_dropped: u64,
    pub launches_without_work: u64,
    pub no_gpu_time: BTreeSet<NoGpuTime>,
}

impl Aggregate {
    pub fn new(Query { window, within, slowest, details }: Query) -> Self {
        let slowest = slowest.map(|(name, count)| Slowest::new(&name, count));
        let waterfalls = (details == Details::Calls).then(Waterfalls::default);
        Self { window, within, slowest, waterfalls, details, ..Self::default() }
    }

    /// Sets the totals of the paths and the groups to zero. The attributions of open ranges stay valid.
    pub fn clear_totals(&mut self) {
        self.tree.paths.iter_mut().for_each(|path| path.totals = Totals::default());
        self.groups.iter_mut().for_each(|(_, totals)| *totals = Totals::default());
        let usages = &mut self.usages;
        (usages.outside, usages.hot_spots, usages.descheduled) = Default::default();
        self.kernels.clear();
    }

    /// Whether an event counts that happens inside a range with this attribution, or inside none.
    pub fn wants(&self, enclosing: Option<&Attribution>) -> bool {
        enclosing.map_or(self.within.is_none(), |attribution| attribution.is_wanted)
    }

    pub fn add_thread(&mut self, thread: ThreadName) -> ThreadRef {
        let pid = thread.key.pid;
        if self.threads.len() == MAX_THREADS {
            return ThreadRef { pid, index: OTHER_THREADS };
        }
        self.threads.push(thread);
        ThreadRef { pid, index: self.threads.len() as ThreadIndex - 1 }
    }

    /// The attribution of a range whose parent has the attribution `parent`.
    #[inline]
    pub fn attribute(
        &mut self,
        label: LabelId,
        thread: ThreadRef,
        parent: Option<&Attribution>,
        is_detached: bool,
    ) -> Attribution {
        let parent = parent.filter(|parent| parent.is_wanted);
        let is_wanted = self.wants(parent)
            || self.within.as_ref().is_some_and(|name| self.labels[label].is_called(name));
        let above = parent.map(|parent| parent.placement);
        let placement = self.tree.place(above, label, is_detached, &self.labels);
        let slow_call = self.slowest.as_ref().filter(|_| is_wanted).and_then(|slowest| {
            let outer = parent.and_then(|parent| parent.slow_call.as_ref());
            slowest.place(outer, label, is_detached, &self.labels)
        });
        let groups = self.groups_of(label, thread.index);
        let (nesting, is_shed_poll) = Default::default();
        let waterfall = parent.and_then(|parent| parent.waterfall.clone());
        Attribution {
            placement,
            thread,
            groups,
            nesting,
            slow_call,
            waterfall,
            is_wanted,
            is_shed_poll,
        }
    }

    /// The attribution in these totals of a range that has `attribution` in `old`.
    pub fn adopt(
        &mut self,
        old: &Self,
        attribution: &Attribution,
        thread: ThreadRef,
    ) -> Attribution {
        let Placement { path, label, is_recursive } = attribution.placement;
        let callers = old.tree.upwards(path).skip(1).map(|path| path.label);
        let labels = [label].into_iter().chain(is_recursive.then_some(label)).chain(callers);
        let adopted = Vec::from_iter(labels).into_iter().rfold(None, |parent, label| {
            let label = self.labels.adopt(&old.labels[label]);
            Some(self.attribute(label, thread, parent.as_ref(), false))
        });
        adopted.expect("a path has a label")
    }

    #[inline]
    pub fn groups_of(&mut self, label: LabelId, thread: ThreadIndex) -> Groups {
        let known = self.groups_of.get(&(label, thread)).copied();
        known.unwrap_or_else(|| self.add_groups(label, thread))
    }

    #[cold]
    fn add_groups(&mut self, label: LabelId, thread: ThreadIndex) -> Groups {
        if self.groups.len() >= MAX_GROUPS && thread != OTHER_THREADS {
            return self.groups_of(label, OTHER_THREADS);
        }
        let (row, category) = (self.labels[label].row, self.labels[label].site.category);
        let mut id = |group| {
            *self.group_ids.entry(group).or_insert_with(|| {
                self.groups.push((group, Totals::default()));
                self.groups.len() as GroupId - 1
            })
        };
        let groups = Groups {
            row: id(Group::Row(row)),
            thread: id(Group::Thread(thread, None)),
            row_of_thread: id(Group::Thread(thread, Some(row))),
            category: category
                .map(|name| [None, Some(row)].map(|row| id(Group::Category(name, row)))),
        };
        self.groups_of.insert((label, thread), groups);
        groups
    }

    /// Adds a call to its call path and to each of its groups.
    #[inline]
    pub fn add(&mut self, attribution: &Attribution, call: &Contribution) {
        let Attribution { placement, groups, nesting, is_wanted: true, .. } = attribution else {
            return;
        };
        if let Details::ByProcess | Details::CumulativeTime = self.details {
            self.add_to_details(attribution, call);
        }
        let path = &mut self.tree.paths[placement.path as usize];
        let is_nested = placement.is_recursive || path.is_detached && nesting.row;
        let is_nested = is_nested && call.task.is_none();
        path.totals.add(call, is_nested);
        path.totals.has_time_elsewhere |= path.is_detached && is_nested;
        self.add_to(groups.row, call, nesting.row);
        self.add_to(groups.row_of_thread, call, nesting.row);
        self.add_to(groups.thread, call, nesting.thread);
        if let Some([category, row]) = groups.category {
            self.add_to(category, call, nesting.category[0]);
            self.add_to(row, call, nesting.category[1]);
        }
    }

    /// Adds time that samples have found in a counted call.
    pub fn add_sampled(&mut self, attribution: &Attribution, call: &Contribution) {
        if !attribution.is_shed_poll {
            return self.add(attribution, call);
        }
        let Attribution { groups, nesting, .. } = attribution;
        self.add(attribution, &call.as_busy_time(nesting.row));
        let on_thread = Contribution { time: call.time, ..Contribution::default() };
        if attribution.is_wanted {
            self.add_to(groups.thread, &on_thread, nesting.thread);
        }
    }

    #[inline]
    pub fn add_to(&mut self, group: GroupId, call: &Contribution, is_nested: bool) {
        self.groups[group as usize].1.add(call, is_nested);
    }

    #[cold]
    fn add_to_details(&mut self, attribution: &Attribution, call: &Contribution) {
        let row = self.labels[attribution.placement.label].row;
        let (time, for_gpu) =
            if attribution.nesting.row { (0, 0) } else { (call.time, call.stalls.for_gpu) };
        if self.details == Details::ByProcess {
            let sum = self.by_process.entry(row).or_default().entry(attribution.thread.pid);
            let sum = sum.or_default();
            *sum = sum.saturating_add(time);
        } else {
            self.cumulative.entry(row).or_default().add(call.calls, time as f64 - for_gpu as f64);
        }
    }

    /// Adds a call to the tree of the slow call that it is part of, if there is one. `describe`
    /// gives the call's fields and its start, in case it is the root of that tree.
    #[inline]
    pub fn add_to_slowest(
        &mut self,
        attribution: &Attribution,
        call: &Contribution,
        describe: impl FnOnce() -> (Fields, u64),
    ) {
        if let (Some(slowest), Some(slow_call)) = (&mut self.slowest, &attribution.slow_call) {
            slowest.add(slow_call, call, attribution.thread.index, describe);
        }
    }

    /// Adds one sample of a counter.
    pub fn add_counter_value(&mut self, site: &'static Site, values: &Values, time: Time) {
        let Some(sample) = values.payload else { return };
        let label = self.labels.find(site, values.name.as_deref(), false);
        let label = &self.labels[label];
        let new = || (Counter::new(label.row_name.name.to_string(), site.domain), 0);
        let (counter, latest) = self.counters.entry(label.row).or_insert_with(new);
        counter.add(sample.to_f64(), time >= *latest);
        *latest = time.max(*latest);
    }
}
