//! All the totals, and which of them each call is added to.

use super::busy::Busy;
use super::by_field::ByField;
use super::call::Call;
use super::clock::ProcessClock;
use super::labels::{LabelId, Labels};
use super::launches::Launches;
use super::query::{Details, Query};
use super::slowest::{Focus, Slowest};
use super::totals::Totals;
use super::tree::{Place, Tree};
use crate::event::{Fields, Obstacle, Thread, Time, Values, set_field};
use crate::report::Counter;
use crate::site::{Meaning, Site};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Threads after these share a heading. So do all, for the rows that would need totals after these.
const MOST_THREADS: usize = 1024;
const MOST_GROUPS: usize = 100_000;

/// An index into [`Aggregate::threads`], unless it is [`OTHER_THREADS`].
pub type ThreadSlot = u32;
pub const OTHER_THREADS: ThreadSlot = ThreadSlot::MAX;

/// A set of calls that has totals. A row is known by its first label, and `None` is all rows.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Group {
    Row(LabelId),
    Thread(ThreadSlot, Option<LabelId>),
    Category(&'static str, Option<LabelId>),
}

/// An index into [`Aggregate::groups`].
pub type GroupId = u32;

/// The groups that the calls of one label on one thread are in.
#[derive(Clone, Copy)]
pub struct Groups {
    pub row: GroupId,
    pub thread: GroupId,
    pub row_of_thread: GroupId,
    /// The whole category, and the row in it.
    pub category: Option<[GroupId; 2]>,
}

/// For each of a call's groups, whether another of its calls is open around this one on its thread.
#[derive(Clone, Copy, Default)]
pub struct Repeats {
    pub row: bool,
    pub thread: bool,
    pub category: [bool; 2],
}

/// Where the calls of one range are added up.
#[derive(Clone)]
pub struct Account {
    pub place: Place,
    pub thread: ThreadSlot,
    pub groups: Groups,
    pub repeats: Repeats,
    pub focus: Option<Focus>,
    /// `false` if the calls are not under [`Aggregate::within`], and count for nothing.
    pub is_wanted: bool,
}

#[derive(Clone, Default)]
pub struct Aggregate {
    pub labels: Labels,
    pub tree: Tree,
    pub groups: Vec<(Group, Totals)>,
    group_ids: FxHashMap<Group, GroupId>,
    groups_of: FxHashMap<(LabelId, ThreadSlot), Groups>,
    /// The threads that have had a range.
    pub threads: Vec<Thread>,
    pub by_field: ByField,
    /// Each has the time of its last sample. The key is the row.
    pub counters: BTreeMap<LabelId, (Counter, Time)>,
    pub slowest: Option<Slowest>,
    pub within: Option<String>,
    pub details: Details,
    /// The process that calls are coming from.
    pub pid: u32,
    pub muted: BTreeSet<String>,
    pub waited: u64,
    /// What all the events cost, by files that say what a range did.
    pub overhead: u64,
    pub lost_ranges: u64,
    /// How many ranges ended before one inside them.
    pub out_of_order: u64,
    pub has_reached_limit: bool,
    pub launches: Launches,
    /// By the row that launched them, and their name.
    pub kernels: FxHashMap<(LabelId, &'static str), Totals>,
    pub busy: Busy,
    pub gpu_dropped: u64,
    pub launches_without_work: u64,
    pub gpu_obstacles: BTreeSet<Obstacle>,
}

impl Aggregate {
    pub fn new(Query { within, slowest, details, .. }: Query) -> Self {
        let slowest = slowest.map(|(name, count)| Slowest::new(&name, count));
        Self { slowest, within, details, ..Self::default() }
    }

    /// Whether something counts that happens inside the range with this account, or inside none.
    pub fn wants(&self, around: Option<&Account>) -> bool {
        around.map_or(self.within.is_none(), |account| account.is_wanted)
    }

    pub fn add_thread(&mut self, thread: &Thread) -> ThreadSlot {
        if self.threads.len() == MOST_THREADS {
            return OTHER_THREADS;
        }
        self.threads.push(thread.clone());
        self.threads.len() as ThreadSlot - 1
    }

    /// The account of a range that is the child of one with `parent`.
    #[inline]
    pub fn account(
        &mut self,
        label: LabelId,
        thread: ThreadSlot,
        parent: Option<&Account>,
        is_stray: bool,
    ) -> Account {
        let parent = parent.filter(|parent| parent.is_wanted);
        let is_wanted = self.wants(parent)
            || self.within.as_ref().is_some_and(|name| self.labels[label].is_called(name));
        let place =
            self.tree.place(parent.map(|parent| parent.place), label, is_stray, &self.labels);
        let outer = parent.and_then(|parent| parent.focus.as_ref());
        let slowest = self.slowest.as_ref().filter(|_| is_wanted);
        let focus = slowest.and_then(|slowest| slowest.focus(outer, label, is_stray, &self.labels));
        Account {
            place,
            thread,
            groups: self.groups_of(label, thread),
            repeats: Repeats::default(),
            focus,
            is_wanted,
        }
    }

    /// The account here of a range that has `account` in `old`.
    pub fn adopt(&mut self, old: &Self, account: &Account, thread: ThreadSlot) -> Account {
        let mut labels =
            Vec::from_iter(old.tree.upwards(account.place.path).map(|path| path.label));
        labels[0] = account.place.label;
        labels.splice(..0, account.place.is_recursive.then_some(account.place.label));
        let adopted = labels.iter().rfold(None, |parent, &label| {
            let label = self.labels.adopt(&old.labels[label]);
            Some(self.account(label, thread, parent.as_ref(), false))
        });
        adopted.expect("a path has a label")
    }

    #[inline]
    pub fn groups_of(&mut self, label: LabelId, thread: ThreadSlot) -> Groups {
        self.groups_of
            .get(&(label, thread))
            .copied()
            .unwrap_or_else(|| self.add_groups(label, thread))
    }

    #[cold]
    fn add_groups(&mut self, label: LabelId, thread: ThreadSlot) -> Groups {
        if self.groups.len() >= MOST_GROUPS && thread != OTHER_THREADS {
            return self.groups_of(label, OTHER_THREADS);
        }
        let row = self.labels[label].row;
        let category = self.labels[label].site.category;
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

    #[inline]
    pub fn add(&mut self, account: &Account, call: &Call) {
        let Account { place, groups, repeats, is_wanted: true, .. } = account else { return };
        if !matches!(self.details, Details::None) {
            self.details.add(self.labels[place.label].row, self.pid, call, repeats.row);
        }
        let path = &mut self.tree.paths[place.path as usize];
        let is_repeat = call.task.is_none() && (place.is_recursive || path.is_stray && repeats.row);
        path.totals.add(call, is_repeat);
        path.totals.has_time_elsewhere |= path.is_stray && is_repeat;
        self.add_to(groups.row, call, repeats.row);
        self.add_to(groups.row_of_thread, call, repeats.row);
        self.add_to(groups.thread, call, repeats.thread);
        if let Some([category, row]) = groups.category {
            self.add_to(category, call, repeats.category[0]);
            self.add_to(row, call, repeats.category[1]);
        }
    }

    #[inline]
    pub fn add_to(&mut self, group: GroupId, call: &Call, is_repeat: bool) {
        self.groups[group as usize].1.add(call, is_repeat);
    }

    /// Adds a call to the tree of the one that it is part of, if the slowest are wanted.
    #[inline]
    pub fn add_to_slowest(
        &mut self,
        account: &Account,
        call: &Call,
        fields: [&Fields; 2],
        start: u64,
    ) {
        if let (Some(slowest), Some(focus)) = (&mut self.slowest, &account.focus) {
            slowest.add(focus, call, || {
                let mut all = fields[0].clone();
                fields[1].iter().for_each(|(name, value)| set_field(&mut all, name, value.clone()));
                (all, account.thread, start)
            });
        }
    }

    /// Takes a mark, or the sample of a counter.
    pub fn add_instant(
        &mut self,
        site: &'static Site,
        sample: Option<f64>,
        values: &Values,
        time: Time,
    ) {
        match (site.meaning, sample) {
            (_, Some(value)) => {
                let label = self.labels.find(site, values.name.as_deref(), false);
                let label = &self.labels[label];
                let new = || (Counter::new(label.row_name.name.to_string(), site.domain), 0);
                let (counter, latest) = self.counters.entry(label.row).or_insert_with(new);
                counter.add(value, time >= *latest);
                *latest = time.max(*latest);
            }
            (Meaning::Muted(name), _) => _ = self.muted.insert(name.into()),
            (Meaning::Limit, _) => self.has_reached_limit = true,
            _ => {}
        }
    }
}

/// What an event with these values costs. Text and fields make it about three plain ranges.
#[inline]
pub fn cost_of(values: &Values, recorded: &Fields, clock: &ProcessClock) -> u64 {
    let has_text = values.name.is_some() || !values.fields.is_empty() || !recorded.is_empty();
    clock.process.range_cost.saturating_mul(if has_text { 3 } else { 1 })
}
