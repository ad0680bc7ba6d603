//! A program may write anything to the region. The collector has to end all the same, with no panic.

use super::region::Region;
use fastrand::Rng;
use range_backend::{Backend, Field, Fields, Kind, Metadata, Value, Values};
use range_collector::clock::{Clock, TickConverter};
use range_collector::{Collector, Processes, WallTime};
use range_formats::{Format, Writer};
use range_probe::{Host, Memory, Probe};
use range_report::Analysis;
use range_report::event::{Event, Sink, State};
use range_sys::os::machine_time;
use rustix::fs::{SeekFrom, seek};
use std::cell::Cell;
use std::fs::File;
use std::os::unix::fs::FileExt;

struct Program(&'static Memory);

thread_local!(static PROGRAM: Cell<Option<&'static Program>> = const { Cell::new(None) });

impl Host for Program {
    fn current() -> &'static Self {
        PROGRAM.get().unwrap()
    }

    fn memory(&self) -> &Memory {
        self.0
    }

    fn now(&self) -> u64 {
        machine_time()
    }

    fn short(&self) -> u64 {
        1_000_000
    }

    fn join(&self, _: Option<&'static fn()>, named: &mut dyn FnMut(u64, Option<&str>)) {
        named(1, Some("worker"));
    }
}

/// Has ranges of each kind, and ends inside a counted one.
fn run(memory: &'static Memory) {
    PROGRAM.set(Some(Box::leak(Box::new(Program(memory)))));
    let probe = Probe::<Program>::new();
    let site = |name, kind| {
        probe.register(Box::leak(Box::new(Metadata::from_static(name, kind)))).unwrap()
    };
    let [outer, inner, tagged] = ["outer", "inner", "tagged"].map(|name| site(name, Kind::PushPop));
    let (job, plain) = (site("job", Kind::StartEnd), &Values::new());
    let fields =
        [Field::new("text", Value::Text("some text")), Field::new("rows", Value::Unsigned(3))];
    probe.begin(&outer, plain);
    for turn in 0..1200 {
        let token = probe.begin(&inner, plain);
        if turn % 10 == 0 {
            let values = Values::new()
                .with_fields(Fields::new(&fields).unwrap())
                .with_parent(Some(probe.begin(&job, plain)));
            probe.end(&tagged, probe.begin(&tagged, &values));
        }
        memory.count_allocation(24);
        probe.end(&inner, token);
    }
    probe.begin(&inner, plain);
}

/// The place and the value of each word of the region that is not zero.
fn words_in_use(file: &File) -> Vec<(u64, u64)> {
    let (mut words, mut end) = (Vec::new(), 0);
    while let Ok(start) = seek(file, SeekFrom::Data(end)) {
        end = seek(file, SeekFrom::Hole(start)).unwrap();
        let mut bytes = vec![0; (end - start) as usize];
        file.read_exact_at(&mut bytes, start).unwrap();
        let values = bytes.as_chunks().0.iter().map(|bytes| u64::from_ne_bytes(*bytes));
        words.extend((start..).step_by(8).zip(values).filter(|(_, value)| *value != 0));
    }
    words
}

struct Both(Analysis, Writer<std::io::Sink>);

impl Sink for Both {
    fn event(&mut self, event: &Event<'_>) {
        self.0.event(event);
        self.1.event(event);
    }
}

/// Gives the calls of `inner` that are left after this many words have been damaged.
fn calls_after_damage(seed: u64, count: usize) -> Option<u64> {
    let (mut rng, region) = (Rng::with_seed(seed), Region::new(&std::env::temp_dir()).unwrap());
    let (memory, processes) = (region.memory, Processes::new(String::new(), WallTime::Span));
    let converter = TickConverter::new(Clock::of_nanos(machine_time));
    let mut collector = Collector::of_processes(memory, processes, converter, "/".as_ref());
    memory.set_listening(true);
    std::thread::spawn(|| run(memory)).join().unwrap();

    let file = File::options().read(true).write(true).open(&region.path).unwrap();
    let words = words_in_use(&file);
    for _ in 0..count {
        // The logs have most of the words, so the two ends of the region get more than their share.
        let near_end = rng.usize(..40);
        let anywhere = rng.usize(..words.len());
        let (at, old) =
            words[*rng.choice(&[anywhere, near_end, words.len() - 1 - 3 * near_end]).unwrap()];
        let new = [
            rng.u64(..),
            rng.u64(..5) << 32 | rng.u64(..5),
            u64::MAX,
            old ^ 1 << rng.u32(..64),
            old & !0xFF | rng.u64(..50),
        ];
        file.write_all_at(&rng.choice(&new).unwrap().to_ne_bytes(), at).unwrap();
    }

    let format = Format::of_path(["a.json", "a.pftrace"][seed as usize % 2].as_ref());
    let mut sinks = Both(Analysis::default(), Writer::new(std::io::sink(), format, None));
    collector.drain_all(&mut sinks, || ());
    let time = collector.drain_all(&mut sinks, || ());
    collector.send_to_all(State::Finished, time, &mut sinks);
    let summary = sinks.0.summary();
    range_report::tables::Overview { summary: &summary, has_colour: false }.to_string();
    rustix::fs::fallocate(
        &file,
        rustix::fs::FallocateFlags::PUNCH_HOLE | rustix::fs::FallocateFlags::KEEP_SIZE,
        0,
        range_probe::shared::SIZE as u64,
    )
    .unwrap();
    summary.get("inner").map(|row| row.calls)
}

#[test]
fn damage_to_the_region_costs_only_the_ranges_that_it_touches() {
    assert_eq!(calls_after_damage(0, 0), Some(1201));
    let results =
        Vec::from_iter((0..400).map(|seed| calls_after_damage(seed, 1 + seed as usize % 8)));
    assert!(results.contains(&Some(1201)) && results.iter().any(|calls| *calls != Some(1201)));
}
