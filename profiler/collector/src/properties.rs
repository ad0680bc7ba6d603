//! Runs seeded random programs through the probe, the collector and the analysis, on a clock that
//! the test controls.

use crate::clock::{Clock, TickConverter};
use crate::collector::Collector;
use fastrand::Rng;
use range_backend::{Backend, Kind, Metadata, Values};
use range_probe::{Host, Memory, Probe, ProbeSite};
use range_report::event::{Event, EventKind, Process, SAMPLE_INTERVAL, Sink, State, ThreadKey};
use range_report::{Analysis, Row, Summary};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

const NAMES: [&str; 8] = ["main", "a", "b", "c", "d", "e", "f", "g"];

/// Each program runs for this many nanoseconds of the test's clock.
const LENGTH: u64 = 150_000_000;

struct Machine(Memory);

thread_local! {
    static MACHINE: &'static Machine = Box::leak(Box::new(Machine(Memory::new())));
    static NOW: Cell<u64> = const { Cell::new(1) };
}

impl Host for Machine {
    fn current() -> &'static Self {
        MACHINE.with(|machine| *machine)
    }

    fn memory(&self) -> &Memory {
        &self.0
    }

    fn now(&self) -> u64 {
        NOW.get()
    }

    fn join(&self, _: Option<&'static fn()>, named: &mut dyn FnMut(u64, Option<&str>)) {
        named(1, None);
    }
}

struct Function {
    site: ProbeSite<Machine>,
    /// The nanoseconds of its own work, and of the rare slow call.
    work: u64,
    slow: u64,
    /// Each function that it calls, with the chance of that. Any may be a caller of this one.
    callees: Vec<(usize, f64)>,
}

/// What the program knows of one path for itself.
#[derive(Default)]
struct Truth {
    calls: u64,
    self_time: u64,
}

struct Run {
    rng: Rng,
    collector: Collector,
    analysis: Analysis,
    next_sample: u64,
    path: Vec<&'static str>,
    truth: BTreeMap<Vec<&'static str>, Truth>,
}

impl Run {
    fn work(&mut self, nanos: u64) {
        self.truth.get_mut(&self.path).unwrap().self_time += nanos;
        let end = NOW.get() + nanos;
        while self.next_sample < end {
            NOW.set(self.next_sample);
            self.collector.sample();
            if self.rng.u8(..20) == 0 || Machine::current().memory().needs_collector() {
                self.collector.drain(&mut self.analysis, || ());
            }
            self.next_sample += 2 * self.rng.u64(SAMPLE_INTERVAL / 4..SAMPLE_INTERVAL * 3 / 4);
        }
        NOW.set(end);
    }

    /// Samples come at odd times and events at even ones, so neither has to guess which was first.
    fn call(&mut self, program: &[Function], index: usize, depth: u32) {
        let Function { site, work, slow, callees } = &program[index];
        let (probe, is_recursive) =
            (Probe::<Machine>::new(), self.path.last() == Some(&NAMES[index]));
        let token = probe.begin(site, &Values::new());
        self.path.extend((!is_recursive).then_some(NAMES[index]));
        match self.truth.get_mut(&self.path) {
            Some(truth) => truth.calls += 1,
            None => _ = self.truth.insert(self.path.clone(), Truth { calls: 1, self_time: 0 }),
        }
        let nanos = if self.rng.u32(..2000) == 0 { *slow } else { *work };
        self.work(2 * nanos);
        loop {
            for &(callee, chance) in callees {
                if depth < 6 && self.rng.f64() < chance {
                    self.call(program, callee, depth + 1);
                }
            }
            if depth > 0 || NOW.get() > LENGTH {
                break;
            }
        }
        self.path.truncate(self.path.len() - usize::from(!is_recursive));
        probe.end(site, token);
    }
}

fn run(seed: u64) -> (Summary, BTreeMap<Vec<&'static str>, Truth>) {
    let mut rng = Rng::with_seed(seed);
    let program = NAMES.map(|name| Function {
        site: Probe::new()
            .register(Box::leak(Box::new(Metadata::from_static(name, Kind::PushPop))))
            .unwrap(),
        work: *rng.choice(&[50, 200, 200, 1000, 1000, 10_000]).unwrap(),
        slow: *rng.choice(&[100, 100_000, 1_000_000]).unwrap(),
        callees: (0..rng.usize(usize::from(name == "main")..3))
            .map(|_| (rng.usize(1..NAMES.len()), *rng.choice(&[1.0, 0.5, 0.5, 0.02]).unwrap()))
            .collect(),
    });
    let (memory, process) = (Machine::current().memory(), ThreadKey::of_process(1));
    let clock = Clock::of_nanos(|| NOW.get());
    let collector = Collector::new(memory, process.pid, TickConverter::from_zero(clock));
    let mut analysis = Analysis::default();
    analysis.event(&Event::new(EventKind::Process(&Process::default()), process, 0));
    memory.set_listening(true);
    NOW.set(2);
    let (path, truth) = Default::default();
    let mut run = Run { rng, collector, analysis, next_sample: 3, path, truth };
    run.call(&program, 0, 0);
    let time = run.collector.drain_all(&mut run.analysis, || ());
    run.analysis.event(&Event::new(EventKind::State(State::Finished), process, time));
    (run.analysis.summary(), run.truth)
}

fn check(seed: u64) -> usize {
    let (summary, truth) = run(seed);
    let (tree, mut above) = (summary.tree(), Vec::<&Row>::new());
    let whole = Duration::from_nanos(truth.values().map(|truth| truth.self_time).sum());
    assert_eq!(tree.rows().len(), truth.len(), "seed {seed}\n{tree}");
    for (at, row) in tree.rows().iter().enumerate() {
        above.truncate(row.depth);
        above.push(row);
        let path = Vec::from_iter(above.iter().map(|row| &*row.name));
        let (_, own) = truth.iter().find(|(own, _)| **own == path).expect("the path ran");
        let inside = tree.rows()[at + 1..].iter().take_while(|inner| inner.depth > row.depth);
        let children = inside.filter(|inner| inner.depth == row.depth + 1).map(|child| child.time);
        let miss = row.self_time.abs_diff(Duration::from_nanos(own.self_time));
        for (holds, what) in [
            (row.calls == own.calls, "calls are exact"),
            (
                row.self_time + children.sum::<Duration>() == row.time,
                "children and self make up the time",
            ),
            (row.mean() <= row.max, "the mean is at most the max"),
            (!row.time.is_zero(), "a row that ran has time"),
            (miss <= 6 * row.self_error.unwrap_or_default(), "self time is right within its error"),
        ] {
            assert!(
                holds,
                "seed {seed}: not so for {path:?}: {what}; off by {miss:?}\n{row:?}\n{tree}"
            );
        }
    }
    for rows in [tree.rows(), summary.rows(), &summary.by_thread().rows()[1..]] {
        assert_eq!(rows.iter().map(|row| row.self_time).sum::<Duration>(), whole, "seed {seed}");
    }
    assert_eq!(summary.by_thread().rows()[0].time, whole, "seed {seed}");
    summary.rows().iter().filter(|row| row.is_estimated).count()
}

#[test]
fn random_programs_get_exact_paths_and_times_that_add_up() {
    // Each has a thread of its own, as the probe keeps a thread's paths for as long as that lives.
    let estimated = (0..40).map(|seed| std::thread::spawn(move || check(seed)).join().unwrap());
    assert!(estimated.sum::<usize>() > 40);
}
