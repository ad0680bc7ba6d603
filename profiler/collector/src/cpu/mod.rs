//! Turns the probe's CPU samples into time and code.
//!
//! [`accounts`] works out how much time each sample stands for. [`procfs`] finds the file that has
//! its address, and [`names`] has that looked up by the [`symbolizer`]. [`frames`] picks the
//! function and the line to show. Each [`worker`] is a thread that does some of this.

mod accounts;
mod frames;
mod names;
mod procfs;
#[cfg_attr(not(all(feature = "symbols", target_os = "linux")), path = "no_symbolizer.rs")]
mod symbolizer;
mod worker;

pub use names::PendingNames;

use accounts::{Accounts, Scan};
use names::Names;
use procfs::Mapping;
use range_probe::cpu::{self, Sample, Status};
use range_probe::{Memory, Position};
use range_report::event::{Amount, Code, Location, Owner, State};
use rustc_hash::FxHashMap;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};
use worker::Worker;

/// The least time between two scans. The pause is also [`PAUSE_PER_THREAD`] for each thread.
const MIN_SCAN_PAUSE: Duration = Duration::from_millis(40);
const PAUSE_PER_THREAD: Duration = Duration::from_millis(2);

/// A library may be unloaded, and another take its place, so mappings are read again at this age.
const MAX_MAPPINGS_AGE: Duration = Duration::from_secs(1);

/// An address that is in no mapping has them read again, unless they are as new as this.
const MIN_MAPPINGS_AGE: Duration = Duration::from_millis(2);

/// No sample stands for more nanoseconds than this, so a greater number is damage.
const MAX_SAMPLE: u64 = 1 << 40;

/// The location of time that the scheduler has counted, in a thread that could not be sampled.
const NOT_SAMPLED: Location = Location {
    function: "(a thread that could not be sampled)",
    source: None,
    owner: Owner::Unknown,
};

/// CPU time that has been found in a thread.
pub struct Found {
    /// The id that the process has in the events.
    pub pid: u32,
    pub os_thread: u64,
    /// The thread's number, its position and the ticks. `None` if only the scheduler has seen the time.
    pub sample: Option<(u64, Position, u64)>,
    pub amount: Amount,
}

struct Process {
    pid: u32,
    os_pid: u32,
    accounts: Accounts,
    mappings: Vec<Mapping>,
    mapped_at: Option<Instant>,
    /// The scan that is being made, and when the next is due.
    scan: Option<Receiver<Scan>>,
    next_scan: Instant,
}

pub struct CpuReader {
    memory: &'static Memory,
    /// The nanoseconds between two ticks of the kernel.
    period: u64,
    /// Part of the path of a mapping that each of the processes has.
    marker: &'static str,
    /// By their serial numbers.
    processes: FxHashMap<u32, Process>,
    scanner: Worker<()>,
    pub names: Names,
}

impl CpuReader {
    pub fn new(memory: &'static Memory, marker: &'static str) -> Self {
        let (period, processes) = (cpu::tick().as_nanos() as u64, FxHashMap::default());
        let scanner = Worker::new(c"range-scan");
        Self { memory, period, marker, processes, scanner, names: Names::new() }
    }

    pub fn add_process(&mut self, serial: u32, os_pid: u32, pid: u32) {
        self.processes.entry(serial).or_insert_with(|| {
            let (accounts, mappings, mapped_at, scan) = Default::default();
            Process { pid, os_pid, accounts, mappings, mapped_at, scan, next_scan: Instant::now() }
        });
    }

    pub fn remove_process(&mut self, pid: u32) {
        self.processes.retain(|_, process| process.pid != pid);
    }

    /// Ends the workers, and forgets the accounts, while no sink wants events.
    pub fn stop(&mut self) {
        self.scanner.stop();
        self.names.worker.stop();
        for process in self.processes.values_mut() {
            (process.accounts, process.scan) = Default::default();
            process.next_scan = Instant::now();
        }
    }

    /// Gives the time of these samples, and that of the threads which a scan has found to have none.
    pub fn read(&mut self, mut samples: Vec<Sample>) -> Vec<Found> {
        samples.sort_by_key(|sample| sample.ticks);
        let mut found = Vec::from_iter(samples.into_iter().filter_map(|one| self.add_sample(one)));
        if !self.memory.is_listening() {
            // A sample may be taken just as a recording ends. If it left its thread's account open, the
            // first sample of the next recording would stand for all the time between the two.
            self.processes.values_mut().for_each(|process| process.accounts = Accounts::default());
        } else if self.memory.cpu_status() == Status::On {
            self.scan(&mut found);
        }
        found
    }

    fn add_sample(&mut self, sample: Sample) -> Option<Found> {
        let Sample { os_thread, thread, position, ticks, .. } = sample;
        let process = self.processes.get_mut(&sample.process)?;
        let nanos = process.accounts.add_sample(os_thread, sample.cpu_time, self.period);
        let code = match sample.address {
            Some(address) => process.code(address, self.marker, &mut self.scanner, &mut self.names),
            None => self.names.fixed(Location::PROFILER),
        };
        let (pid, os_thread) = (process.pid, os_thread.into());
        let amount = Amount::Cpu { nanos: nanos.min(MAX_SAMPLE), code, os_thread };
        Some(Found { pid, os_thread, sample: Some((thread, position, ticks)), amount })
    }

    /// Takes the scans that are done, and begins those that are due.
    fn scan(&mut self, found: &mut Vec<Found>) {
        let now = Instant::now();
        for process in self.processes.values_mut() {
            match process.scan.as_ref().map(Receiver::try_recv) {
                Some(Err(TryRecvError::Empty)) => {}
                Some(result) => {
                    let scan = result.unwrap_or_default();
                    process.scan = None;
                    process.next_scan += MIN_SCAN_PAUSE.max(PAUSE_PER_THREAD * scan.len() as u32);
                    for (thread, nanos) in process.accounts.add_scan(scan, self.period) {
                        let (code, os_thread) = (self.names.fixed(NOT_SAMPLED), thread.into());
                        let amount = Amount::Cpu { nanos, code, os_thread };
                        found.push(Found { pid: process.pid, os_thread, sample: None, amount });
                    }
                }
                None => {}
            }
            if process.scan.is_none() && now >= process.next_scan {
                let (sender, receiver) = mpsc::channel();
                let (pid, marker) = (process.os_pid, self.marker);
                let scan = process.accounts.scanner(pid, self.period, self.memory);
                self.scanner.run(move |()| {
                    if marker.is_empty() || procfs::mappings(pid, marker).is_some() {
                        _ = sender.send(scan());
                    }
                });
                (process.scan, process.next_scan) = (Some(receiver), now);
            }
        }
    }

    /// The states that a sink has to hear of. It may have heard of all but the last before.
    pub fn states(&mut self) -> impl Iterator<Item = State> + use<> {
        let status = match self.memory.cpu_status() {
            Status::Off => None,
            Status::On => Some(State::CpuSampled(self.period)),
            Status::StoodDown => Some(State::CpuStoodDown),
        };
        // Less than a period is left for later, so that a quiet program's file stays small.
        let long = self.processes.values_mut().filter(|own| own.accounts.descheduled > self.period);
        let descheduled = long.map(|own| std::mem::take(&mut own.accounts.descheduled)).sum();
        status.into_iter().chain((descheduled > 0).then_some(State::Descheduled(descheduled)))
    }
}

impl Process {
    fn code(
        &mut self,
        address: u64,
        marker: &'static str,
        scanner: &mut Worker<()>,
        names: &mut Names,
    ) -> &'static Code {
        let has_it = |mapping: &&Mapping| mapping.addresses.contains(&address);
        let is_known = self.mappings.iter().any(|mapping| has_it(&mapping));
        let max_age = if is_known { MAX_MAPPINGS_AGE } else { MIN_MAPPINGS_AGE };
        if self.mapped_at.is_none_or(|then| then.elapsed() > max_age) {
            let pid = self.os_pid;
            if let Some(Some(mappings)) = scanner.call(move || procfs::mappings(pid, marker)) {
                self.mappings = mappings;
            }
            self.mapped_at = Some(Instant::now());
        }
        match self.mappings.iter().find(has_it) {
            Some(mapping) => names.at(mapping, address),
            None => names.fixed(Location::UNKNOWN),
        }
    }
}

#[test]
fn a_sample_from_the_end_of_one_recording_adds_no_time_to_the_next() {
    let memory = Box::leak(Box::new(Memory::new()));
    let mut reader = CpuReader::new(memory, "");
    reader.add_process(0, 1, 1);
    let (process, os_thread, thread, position, address, ticks) =
        (0, 1, 0, Position::OUTSIDE, None, 0);
    let at =
        |cpu_time| vec![Sample { process, os_thread, thread, position, address, ticks, cpu_time }];
    assert_eq!(reader.read(at(1_000_000_000)).len(), 1);
    memory.set_listening(true);
    let [Found { amount: Amount::Cpu { nanos, .. }, .. }] = reader.read(at(9_000_000_000))[..]
    else {
        panic!("the sample is missing");
    };
    assert_eq!(nanos, reader.period);
}
