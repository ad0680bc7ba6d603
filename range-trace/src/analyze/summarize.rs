//! Turns the totals into the views of a summary.

use super::aggregate::{Aggregate, Group, ThreadSlot};
use super::clock::ProcessClock;
use super::labels::LabelId;
use super::query::Details;
use super::totals::Totals;
use super::tree::Tree;
use crate::event::Thread;
use crate::lock::lock;
use crate::report::{Breakdown, GpuNotes, Notes, Row, SlowCall, Spread, Summary, Unfinished};
use crate::site::Meaning;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

/// Rows, each with the index of an earlier one that it goes under.
type Branches = Vec<(Option<usize>, Row)>;

struct Summarizer<'a> {
    aggregate: &'a Aggregate,
    clocks: &'a [&'a ProcessClock],
    wall: Duration,
    /// Whether any process is from a release that estimated what recording cost.
    has_overhead: bool,
    /// How many rows have each name that is told from others by its module.
    namesakes: FxHashMap<&'a str, usize>,
}

impl Aggregate {
    pub fn summary(&self, clocks: &[&ProcessClock], unfinished: Unfinished) -> Summary {
        // Processes that share a clock count once.
        let stretches = || clocks.chunk_by(|a, b| a.zero == b.zero);
        let sum = |nanos: fn(&ProcessClock) -> u64| {
            let longest =
                stretches().flat_map(|shared| shared.iter().map(|clock| nanos(clock)).max());
            longest.map(Duration::from_nanos).sum()
        };
        let mut summarizer = Summarizer {
            aggregate: self,
            clocks,
            wall: sum(ProcessClock::elapsed),
            has_overhead: clocks
                .iter()
                .any(|clock| clock.process.range_cost > 0 || !clock.is_corrected()),
            namesakes: FxHashMap::default(),
        };
        let groups =
            BTreeMap::from_iter(self.groups.iter().map(|(group, totals)| (*group, totals)));
        let rows = groups.iter().filter_map(|(group, totals)| match *group {
            Group::Row(label) if totals.calls > 0 => Some((label, *totals)),
            _ => None,
        });
        for (label, _) in rows.clone() {
            *summarizer.namesakes.entry(&self.labels[label].row_name.name).or_default() += 1;
        }
        let rows =
            BTreeMap::from_iter(rows.map(|(label, totals)| (label, summarizer.row(label, totals))));

        let mut fields = BTreeMap::new();
        for (&name, field) in &self.by_field.fields {
            let values =
                field.values.iter().map(|(value, totals)| (format!("{name} = {value}"), totals));
            let others = (
                format!("{name}: all values but the heaviest {}", field.values.len()),
                &field.others,
            );
            let mut branches = Vec::new();
            for (heading, value) in values.chain([others]) {
                summarizer.add_heading(
                    &mut branches,
                    heading,
                    &value.all,
                    value.rows.iter().map(|(&row, totals)| (row, totals)),
                );
            }
            fields.insert(name, branches);
        }
        // A field may be called `category` too, and then shares the view.
        let (mut threads, mut categories) =
            (Vec::new(), fields.remove("category").unwrap_or_default());
        for (group, all) in &groups {
            let (branches, heading, last) = match *group {
                Group::Thread(slot, None) => (
                    &mut threads,
                    summarizer.thread_name(slot),
                    Group::Thread(slot, Some(LabelId::MAX)),
                ),
                Group::Category(name, None) => (
                    &mut categories,
                    format!("category = {name}"),
                    Group::Category(name, Some(LabelId::MAX)),
                ),
                _ => continue,
            };
            let rows = groups.range(*group..=last).filter_map(|(group, totals)| match *group {
                Group::Thread(_, row) | Group::Category(_, row) => Some((row?, *totals)),
                Group::Row(_) => None,
            });
            summarizer.add_heading(branches, heading, all, rows);
        }
        if !categories.is_empty() {
            fields.insert("category", categories);
        }
        let fields =
            fields.into_iter().map(|(name, rows)| (name, Breakdown::new(rows, summarizer.wall)));
        let fields = fields.collect();

        let notes = Notes {
            wall: summarizer.wall,
            switched_off: sum(ProcessClock::switched_off),
            processes: stretches().count(),
            waited: Duration::from_nanos(self.waited),
            overhead: summarizer.has_overhead.then(|| Duration::from_nanos(self.overhead)),
            has_parents: summarizer.is_corrected(),
            out_of_order: self.out_of_order,
            lost: self.lost_ranges,
            gpu: GpuNotes {
                busy: Duration::from_nanos(self.busy.nanos),
                waited: rows.values().filter(|row| row.is_device_wait).map(|row| row.summed).sum(),
                dropped: self.gpu_dropped,
                launches_without_work: self.launches_without_work,
                obstacles: self.gpu_obstacles.iter().copied().collect(),
            },
            unfinished,
            muted: self.muted.iter().cloned().collect(),
            has_reached_limit: self.has_reached_limit,
        };
        let kernels = Breakdown::new(summarizer.kernels(&rows), summarizer.wall);
        let mut rows = summarizer.with_details(rows);
        rows.sort_by_key(|row| Reverse(row.weigh(row.total)));
        Summary {
            rows,
            tree: Breakdown::new(summarizer.tree(&self.tree), summarizer.wall),
            threads: Breakdown::new(threads, summarizer.wall),
            fields,
            kernels,
            counters: self.counters.values().map(|(counter, _)| counter.clone()).collect(),
            slowest: summarizer.slowest(),
            notes,
        }
    }
}

impl Summarizer<'_> {
    fn is_corrected(&self) -> bool {
        self.clocks.iter().any(|clock| clock.is_corrected())
    }

    fn numbers(&self, totals: &Totals) -> Row {
        Row {
            has_overhead: self.has_overhead,
            ..totals.row(self.is_corrected().then_some(self.wall))
        }
    }

    fn row(&self, label: LabelId, totals: &Totals) -> Row {
        let label = &self.aggregate.labels[label];
        let mut row = label.name(self.numbers(totals));
        row.is_muted = self.aggregate.muted.contains(label.site.name);
        row.is_device_wait = label.site.meaning == Meaning::DeviceWait;
        row.has_namesake = self.namesakes.get(&*row.name).is_some_and(|&count| count > 1);
        row
    }

    fn with_details(&self, mut rows: BTreeMap<LabelId, Row>) -> Vec<Row> {
        let titles = FxHashMap::from_iter(
            self.clocks.iter().map(|clock| (clock.process.pid, &clock.process.title)),
        );
        for (label, row) in &mut rows {
            match &self.aggregate.details {
                Details::None => {}
                Details::Progress(all) => row.progress = all.get(label).cloned().map(Box::new),
                Details::ByProcess(all) => {
                    let times = all.get(label).into_iter().flatten();
                    let times = times.map(|(pid, &nanos)| {
                        (Duration::from_nanos(nanos.max(0) as u64), titles[pid])
                    });
                    let (least, most) = (times.clone().min(), times.clone().max());
                    row.spread = least.zip(most).map(|((least, _), (greatest, slowest))| {
                        let processes = times.clone().count();
                        let mean = times.map(|(time, _)| time).sum::<Duration>() / processes as u32;
                        Box::new(Spread {
                            processes,
                            least,
                            mean,
                            greatest,
                            slowest: slowest.clone(),
                        })
                    });
                }
            }
        }
        rows.into_values().collect()
    }

    fn heading(&self, name: String, totals: &Totals) -> Row {
        Row { name, is_heading: true, payload: None, ..self.numbers(totals) }
    }

    fn add_heading<'a>(
        &self,
        branches: &mut Branches,
        name: String,
        all: &Totals,
        rows: impl Iterator<Item = (LabelId, &'a Totals)>,
    ) {
        let parent = Some(branches.len());
        let rows = Vec::from_iter(rows.map(|(label, totals)| self.row(label, totals)));
        let is_start_end = rows.iter().any(|row| row.is_start_end);
        branches.push((None, Row { is_start_end, ..self.heading(name, all) }));
        branches.extend(rows.into_iter().map(|row| (parent, row)));
    }

    /// The rows that have launched work themselves, each with its kernels under it.
    fn kernels(&self, rows: &BTreeMap<LabelId, Row>) -> Branches {
        let mut branches = Vec::new();
        let mut parents = FxHashMap::default();
        for (&(label, name), totals) in &self.aggregate.kernels {
            let Some(range) = rows.get(&label) else { continue };
            let parent = *parents.entry(label).or_insert_with(|| {
                branches.push((None, range.clone()));
                branches.len() - 1
            });
            let mut kernel = Row { name: name.into(), is_kernel: true, ..self.numbers(totals) };
            kernel.limit_time(Duration::ZERO);
            branches.push((Some(parent), kernel));
        }
        branches
    }

    /// The first branch is the heading of the strays.
    fn tree(&self, tree: &Tree) -> Branches {
        let mut strays = Totals::default();
        tree.paths.iter().filter(|path| path.is_stray).for_each(|path| strays.absorb(&path.totals));
        let mut heading = self.heading("(too deep or too varied for the tree)".into(), &strays);
        heading.limit_time(heading.self_time);
        heading.gpu_time = heading.gpu_self_time;
        let mut branches = vec![(None, heading)];
        for path in &tree.paths {
            let parent =
                path.parent.map(|parent| parent as usize + 1).or(path.is_stray.then_some(0));
            branches.push((parent, self.row(path.label, &path.totals)));
        }
        branches
    }

    /// The slowest first. Each row's share is of its call's time.
    fn slowest(&self) -> Vec<SlowCall> {
        let calls = self.aggregate.slowest.iter().flat_map(|slowest| slowest.calls.iter().rev());
        Vec::from_iter(calls.map(|(&(nanos, _), call)| {
            let time = Duration::from_nanos(nanos);
            // The counts of calls that were not timed are not kept for each call around them.
            let mut branches = self.tree(&lock(&call.tree));
            branches.iter_mut().for_each(|(_, row)| row.lacks_calls = row.is_estimated);
            SlowCall {
                time,
                start: Duration::from_nanos(call.start),
                thread: self.thread_name(call.thread),
                fields: call.fields.clone(),
                tree: Breakdown::new(branches, time),
            }
        }))
    }

    fn thread_name(&self, slot: ThreadSlot) -> String {
        let Some(Thread { key, os_id, name }) = self.aggregate.threads.get(slot as usize) else {
            return "other threads".into();
        };
        let mut name = name.clone().unwrap_or_else(|| format!("thread {}", key.number));
        name.extend(os_id.map(|id| format!(" (tid {id})")));
        let clock = self.clocks.iter().find(|clock| clock.process.pid == key.pid);
        match clock.filter(|_| self.clocks.len() > 1) {
            Some(clock) => format!("{name} of {} (pid {})", clock.process.name, key.pid),
            None => name,
        }
    }
}
