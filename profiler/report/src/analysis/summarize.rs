//! Turns the totals into the rows of a summary.

use super::aggregate::{Aggregate, Group, ThreadIndex, ThreadName};
use super::clock::ProcessClock;
use super::labels::LabelId;
use super::totals::Totals;
use super::tree::{PathId, Tree};
use super::waterfall::KeptCall;
use crate::event::{SiteKind, Time};
use crate::summary::{
    Breakdown, Calls, CpuNotes, Example, GpuNotes, Notes, Outline, Row, Samples, SlowCall, Spread,
    Summary,
};
use crate::tracker::OpenRanges;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

/// The name of the row for what was used outside any range.
const OUTSIDE: &str = "(outside any range)";

type Process = OpenRanges<Aggregate>;

struct Summarizer<'a> {
    aggregate: &'a Aggregate,
    processes: FxHashMap<u32, &'a crate::event::Process>,
    groups: BTreeMap<Group, &'a Totals>,
    wall: Duration,
    /// Whether the events of any process were in order, so that overlapping calls were found.
    knows_overlaps: bool,
    /// Whether the recorder of any process measured its own cost.
    has_overhead: bool,
    /// The time between two CPU samples, if those cover the run.
    cpu_period: Option<Duration>,
    is_aliased: bool,
    /// How many rows have each name. Rows that share one are shown with their modules.
    name_counts: FxHashMap<&'a str, usize>,
}

pub fn summary(aggregate: &Aggregate, processes: &[Process]) -> Summary {
    // Processes that share a clock count once.
    let clocks = || processes.chunk_by(|a, b| a.data.clock.zero == b.data.clock.zero);
    let sum = |nanos: fn(&ProcessClock, Time) -> u64| {
        let of_process = |process: &Process| nanos(&process.data.clock, process.latest);
        clocks()
            .flat_map(|shared| shared.iter().map(of_process).max())
            .map(Duration::from_nanos)
            .sum()
    };
    let described = processes.iter().map(|process| (process.pid, &process.data.clock.process));
    let usages = &aggregate.usages;
    let cpu_period = usages.cpu_period.filter(|_| !usages.has_stood_down).map(Duration::from_nanos);
    let mut summarizer = Summarizer {
        cpu_period,
        is_aliased: false,
        aggregate,
        processes: described.clone().collect(),
        groups: aggregate.groups.iter().map(|(group, totals)| (*group, totals)).collect(),
        wall: sum(ProcessClock::elapsed),
        knows_overlaps: described.clone().any(|(_, process)| !process.is_unordered),
        has_overhead: described.clone().any(|(_, process)| process.range_cost.is_some()),
        name_counts: FxHashMap::default(),
    };
    let mut rows = summarizer.rows();
    summarizer.is_aliased = rows.iter().any(|(_, row)| row.has_too_many_samples());
    rows.iter_mut().for_each(|(_, row)| row.is_aliased = summarizer.is_aliased);
    let mut tree = summarizer.tree(&aggregate.tree);
    let mut outside = summarizer.heading(OUTSIDE.into(), &usages.outside);
    for (path, samples) in summarizer.samples() {
        let Some(path) = path else {
            outside.samples = samples;
            continue;
        };
        if let Some(at) = find(&rows, aggregate.labels[aggregate.tree[path].label].row) {
            let row = &mut rows[at].1;
            samples.iter().for_each(|(&at, &time)| *row.samples.entry(at).or_default() += time);
        }
        tree[path as usize + 1].1.samples = samples;
    }
    let all = || rows.iter().map(|(_, row)| row).chain([&outside]);
    let cpu = cpu_period.map(|period| CpuNotes {
        period,
        is_aliased: summarizer.is_aliased,
        time: all().map(|row| row.cpu_self_time).sum(),
        overhead: all().map(|row| row.own_overhead).sum(),
        descheduled: Duration::from_nanos(usages.descheduled),
    });
    let notes = Notes {
        wall: summarizer.wall,
        switched_off: sum(ProcessClock::switched_off),
        processes: clocks().count(),
        waited: Duration::from_nanos(aggregate.waited),
        overhead: summarizer.has_overhead.then(|| Duration::from_nanos(aggregate.overhead)),
        knows_overlaps: summarizer.knows_overlaps,
        cpu,
        has_stood_down: usages.has_stood_down,
        out_of_order: aggregate.out_of_order,
        lost: aggregate.lost,
        gpu: GpuNotes {
            busy: Duration::from_nanos(aggregate.gpu_busy),
            waited: all().filter(|row| row.is_gpu_wait).map(|row| row.summed).sum(),
            dropped: aggregate.gpu_dropped,
            launches_without_work: aggregate.launches_without_work,
            missing: aggregate.no_gpu_time.iter().copied().collect(),
        },
        unfinished: aggregate.unfinished.clone(),
        muted: aggregate.muted.iter().cloned().collect(),
        has_reached_limit: aggregate.has_reached_limit,
    };
    let breakdown = |outline| Breakdown::new(outline, summarizer.wall);
    let kernels = breakdown(summarizer.kernels(&rows));
    let (threads, fields) = summarizer.threads_and_fields();
    let rows = rows.into_iter().map(|(label, row)| summarizer.with_details(label, row));
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| Reverse(row.rank(row.total)));
    Summary {
        rows,
        outside,
        tree: breakdown(tree),
        threads: breakdown(threads),
        fields: fields.into_iter().map(|(name, outline)| (name, breakdown(outline))).collect(),
        kernels,
        counters: aggregate.counters.values().map(|(counter, _)| counter.clone()).collect(),
        slowest: summarizer.slowest(),
        notes,
    }
}

fn find(rows: &[(LabelId, Row)], label: LabelId) -> Option<usize> {
    rows.binary_search_by_key(&label, |(own, _)| *own).ok()
}

impl Summarizer<'_> {
    /// A row for each name that has had a call, in the order of their labels. This also fills `name_counts`.
    fn rows(&mut self) -> Vec<(LabelId, Row)> {
        let rows = Vec::from_iter(self.groups.iter().filter_map(|(group, totals)| match *group {
            Group::Row(label) if totals.calls > 0 || totals.has_cpu_time() => {
                Some((label, *totals))
            }
            _ => None,
        }));
        for &(label, _) in &rows {
            *self.name_counts.entry(&self.aggregate.labels[label].row_name.name).or_default() += 1;
        }
        rows.into_iter().map(|(label, totals)| (label, self.row(label, totals))).collect()
    }

    /// A row with no name.
    fn numbers(&self, totals: &Totals) -> Row {
        let wall = self.knows_overlaps.then_some(self.wall);
        let mut row = Row {
            has_overhead: self.has_overhead,
            cpu_period: self.cpu_period,
            is_aliased: self.is_aliased,
            has_allocations: self.aggregate.usages.has_allocations,
            ..totals.row(wall)
        };
        if self.aggregate.usages.has_stood_down {
            (row.cpu_time, row.cpu_self_time, row.overhead, row.own_overhead) = Default::default();
        }
        row
    }

    /// The CPU samples of each path, and those outside any range.
    fn samples(&self) -> BTreeMap<Option<PathId>, Samples> {
        let mut all = BTreeMap::<_, Samples>::new();
        let hot_spots =
            self.aggregate.usages.hot_spots.iter().filter(|_| self.cpu_period.is_some());
        for (&(path, location), &nanos) in hot_spots {
            all.entry(path).or_default().insert(location, Duration::from_nanos(nanos));
        }
        all
    }

    fn row(&self, label: LabelId, totals: &Totals) -> Row {
        let label = &self.aggregate.labels[label];
        let mut row = label.name(self.numbers(totals));
        row.is_muted = self.aggregate.muted.contains(label.site.name);
        row.is_gpu_wait = label.site.kind == SiteKind::GpuWait;
        row.shares_name = self.name_counts.get(&*row.name).is_some_and(|&count| count > 1);
        row
    }

    fn with_details(&self, label: LabelId, row: Row) -> Row {
        let cumulative = self.aggregate.cumulative.get(&label).cloned().map(Box::new);
        let spread = self.aggregate.by_process.get(&label).and_then(|times| {
            let times = times.iter().map(|(pid, &nanos)| {
                (Duration::from_nanos(nanos.max(0) as u64), &self.processes[pid].title)
            });
            let ((min, _), (max, slowest)) = (times.clone().min()?, times.clone().max()?);
            let processes = times.len();
            let mean = times.map(|(time, _)| time).sum::<Duration>() / processes as u32;
            Some(Box::new(Spread { processes, min, mean, max, slowest: slowest.clone() }))
        });
        let single_calls = self.aggregate.waterfalls.as_ref().map(|all| {
            let durations = self.groups[&Group::Row(label)].times.bars();
            let slowest = all.of_row(label).iter().map(|call| self.example(call)).collect();
            Box::new(Calls { id: label, durations, slowest })
        });
        Row { cumulative, spread, single_calls, ..row }
    }

    fn example(&self, KeptCall { bar, thread, fields, waterfall }: &KeptCall) -> Example {
        let ((inside, inside_count), thread) = (waterfall.bars(), self.thread_name(*thread));
        Example { bar: *bar, thread, fields: fields.clone(), inside, inside_count }
    }

    /// The outline by thread, and that by the values of each field.
    fn threads_and_fields(&self) -> (Outline, BTreeMap<&'static str, Outline>) {
        let of_threads = self.groups.keys().filter(|group| matches!(group, Group::Thread(..)));
        let mut threads = Outline::with_capacity(of_threads.count());
        let mut fields = BTreeMap::<_, Outline>::new();
        for (&name, field) in &self.aggregate.by_field.fields {
            let kept = field.values.iter().map(|(value, all)| (format!("{name} = {value}"), all));
            let rest = format!("{name}: all values but the heaviest {}", field.values.len());
            for (heading, value) in kept.chain([(rest, &field.others)]) {
                let rows = value.rows.iter().map(|(&row, totals)| (row, totals));
                self.add_section(fields.entry(name).or_default(), heading, &value.all, rows);
            }
        }
        for (group, all) in &self.groups {
            let (outline, heading, last) = match *group {
                Group::Thread(index, None) => (
                    &mut threads,
                    self.thread_name(index),
                    Group::Thread(index, Some(LabelId::MAX)),
                ),
                // A field may be called `category` too, and then shares this outline.
                Group::Category(name, None) => (
                    fields.entry("category").or_default(),
                    format!("category = {name}"),
                    Group::Category(name, Some(LabelId::MAX)),
                ),
                _ => continue,
            };
            let rows =
                self.groups.range(*group..=last).filter_map(|(group, totals)| match *group {
                    Group::Thread(_, row) | Group::Category(_, row) => Some((row?, *totals)),
                    Group::Row(_) => None,
                });
            self.add_section(outline, heading, all, rows);
        }
        (threads, fields)
    }

    fn heading(&self, name: String, totals: &Totals) -> Row {
        let row = self.numbers(totals);
        // The self time of a heading may include start/end ranges, which overlap its polls.
        let time = if row.polls > 0 { row.time.min(row.on_wall.max(row.busy)) } else { row.time };
        Row { name, time, is_heading: true, payload: None, ..row }
    }

    /// Adds a heading with the totals `all`, and these rows under it.
    fn add_section<'a>(
        &self,
        outline: &mut Outline,
        heading: String,
        all: &Totals,
        rows: impl Iterator<Item = (LabelId, &'a Totals)>,
    ) {
        let at = outline.len();
        outline.push((None, self.heading(heading, all)));
        outline.extend(rows.map(|(label, totals)| (Some(at), self.row(label, totals))));
        outline[at].1.is_start_end = outline[at..].iter().any(|(_, row)| row.is_start_end);
    }

    /// The rows that have launched work themselves, each with its kernels under it.
    fn kernels(&self, rows: &[(LabelId, Row)]) -> Outline {
        let (mut outline, mut parents) = (Outline::new(), FxHashMap::default());
        for (&(label, name), totals) in &self.aggregate.kernels {
            let Some((_, range)) = find(rows, label).map(|at| &rows[at]) else { continue };
            let parent = *parents.entry(label).or_insert_with(|| {
                outline.push((None, range.clone()));
                outline.len() - 1
            });
            let mut kernel = Row { name: name.into(), is_kernel: true, ..self.numbers(totals) };
            kernel.limit_time(Duration::ZERO);
            (kernel.cpu_period, kernel.has_allocations) = (None, false);
            outline.push((Some(parent), kernel));
        }
        outline
    }

    /// The first row is the heading of the detached paths, so each path's index is one more here.
    fn tree(&self, tree: &Tree) -> Outline {
        let mut detached = Totals::default();
        let paths = tree.paths.iter();
        paths.clone().filter(|path| path.is_detached).for_each(|path| detached.merge(&path.totals));
        let mut heading = self.heading("(too deep or too varied for the tree)".into(), &detached);
        heading.limit_time(heading.self_time);
        heading.gpu_time = heading.gpu_self_time;
        heading.cpu_time = heading.cpu_self_time;
        let rows = paths.map(|path| {
            let parent = path.parent.map(|parent| parent as usize + 1);
            (parent.or(path.is_detached.then_some(0)), self.row(path.label, &path.totals))
        });
        [(None, heading)].into_iter().chain(rows).collect()
    }

    /// The slowest call comes first. The share of each row is of its call's time.
    fn slowest(&self) -> Vec<SlowCall> {
        let calls = self.aggregate.slowest.iter().flat_map(|slowest| slowest.calls.iter().rev());
        Vec::from_iter(calls.map(|(&(nanos, _), call)| {
            let time = Duration::from_nanos(nanos);
            // Counts come in bulk, so they can't be shared out among the calls around them.
            let mut outline = self.tree(&call.tree.lock());
            for (_, row) in &mut outline {
                (row.lacks_calls, row.has_allocations) = (row.is_estimated, false);
            }
            SlowCall {
                time,
                start: Duration::from_nanos(call.start),
                thread: self.thread_name(call.thread),
                fields: call.fields.clone(),
                tree: Breakdown::new(outline, time),
            }
        }))
    }

    fn thread_name(&self, index: ThreadIndex) -> String {
        let Some(ThreadName { key, os_id, name }) = self.aggregate.threads.get(index as usize)
        else {
            return "other threads".into();
        };
        let mut name = name.clone().unwrap_or_else(|| format!("thread {}", key.number));
        name.extend(os_id.map(|id| format!(" (tid {id})")));
        match self.processes.get(&key.pid).filter(|_| self.processes.len() > 1) {
            Some(process) => format!("{name} of {} (pid {})", process.name, key.pid),
            None => name,
        }
    }
}
