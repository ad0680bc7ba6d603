//! Collects the ranges of every process that Cargo starts, from a [`region`] of shared memory.
//!
//! One thread runs the collector, which feeds one analysis, a trace file if one is wanted, and any
//! [`askers`]. Another beats the heartbeat, so that a program goes on waiting while a write holds
//! the first up.

mod askers;
#[cfg(all(test, target_os = "linux"))]
mod damage;
mod region;

pub use range_collector::WallTime;

use crate::traces::{self, Trace};
use anyhow::{Context, Result, anyhow};
use askers::{Request, Watcher};
use range_collector::clock::{Clock, TickConverter};
use range_collector::{Collector, Processes, SampleRate};
use range_formats::{Format, Writer};
use range_probe::Memory;
use range_report::event::{Event, EventKind, Sink, State};
use range_report::{Analysis, Summary};
use range_sys::os::machine_time;
use region::Region;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

/// The longest sleep of the collector. A program can't wake it, and its logs take ten times as long
/// to fill. This is also how precisely the end of a killed process is known.
const POLL_PERIOD: Duration = Duration::from_millis(2);

/// How often the logs are read and the trace is written, unless the logs fill sooner.
const FLUSH_PERIOD: Duration = Duration::from_millis(50);

const HEARTBEAT_PERIOD: Duration = Duration::from_millis(10);

/// The longest wait for the names of hot spots. Those that take longer are reported as unknown.
const NAMES_TIMEOUT: Duration = Duration::from_secs(60);
const NAMES_TIMEOUT_WHILE_RUNNING: Duration = Duration::from_millis(200);

/// Where the events go.
pub struct Outputs {
    pub analysis: Analysis,
    pub trace: Option<Trace>,
}

/// What the collector has found.
pub struct Collected {
    /// `None` if no marked program ran.
    pub summary: Option<Summary>,
    pub trace: Result<()>,
}

struct Sinks {
    analysis: Analysis,
    has_process: bool,
    trace: Option<Trace>,
    /// The newest events, if those are to be kept and there is no file.
    kept: Option<Writer<io::Sink>>,
    watchers: Vec<Watcher>,
}

impl Sinks {
    fn flush(&mut self) {
        self.trace.iter_mut().for_each(Trace::flush);
        self.kept.iter_mut().for_each(Writer::flush);
        self.watchers.iter_mut().for_each(Watcher::flush);
    }

    /// Takes the new requests, and ends the watches that are over.
    fn serve(&mut self, requests: &Receiver<Request>, collector: &mut Collector) {
        let new = Vec::from_iter(requests.try_iter());
        if new.is_empty() && !self.watchers.iter().any(Watcher::is_done) {
            return;
        }
        let time = collector.drain_all(self, || ());
        collector.send_to_all(State::Alive, time, self);
        collector.pending_names().wait(NAMES_TIMEOUT_WHILE_RUNNING);
        for mut watcher in self.watchers.extract_if(.., |watcher| watcher.is_done()) {
            collector.send_to_all(State::Finished, time, &mut watcher);
            watcher.flush();
        }
        for request in new {
            match request {
                Request::Watch(feed, has_ended) => {
                    self.watchers.push(Watcher::new(feed, has_ended, &self.analysis, time));
                }
                Request::Newest(answer) => {
                    let of_file = self.trace.as_mut().and_then(Trace::newest);
                    _ = answer.send(of_file.or_else(|| self.kept.as_mut()?.newest()));
                }
            }
        }
    }
}

impl Sink for Sinks {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.has_process |= matches!(event.kind, EventKind::Process(_));
        self.analysis.event(event);
        self.trace.iter_mut().for_each(|trace| trace.event(event));
        self.kept.iter_mut().for_each(|kept| kept.event(event));
        self.watchers.iter_mut().for_each(|watcher| watcher.event(event));
    }
}

/// Lets `run` run the command, and collects the ranges of its descendants meanwhile. `scratch` is a
/// folder for the region, on a system that needs a file. `workspace` has the user's own packages.
pub fn during<R>(
    command: &mut Command,
    scratch: &Path,
    workspace: &Path,
    wall_time: WallTime,
    Outputs { analysis, trace }: Outputs,
    run: impl FnOnce(&mut Command) -> R,
) -> Result<(R, Collected)> {
    let region =
        Region::new(scratch).context("cannot make the memory to share with the program")?;
    region.offer_to(command);
    let (memory, is_done) = (region.memory, &AtomicBool::new(false));
    let processes = Processes::new(gethostname::gethostname().to_string_lossy().into(), wall_time);
    let converter = TickConverter::new(Clock::of_nanos(machine_time));
    let collector = Collector::of_processes(memory, processes, converter, workspace);
    let keep = traces::size()?.keep.filter(|_| trace.is_none());
    let kept = keep.map(|keep| Writer::keeping(io::sink(), Format::PERFETTO, keep, None));
    let (has_process, watchers) = Default::default();
    let sinks = Sinks { analysis, has_process, trace, kept, watchers };
    memory.set_listening(true);
    thread::scope(|scope| {
        let collecting = scope.spawn(move || collect(memory, collector, sinks, is_done));
        let beating = scope.spawn(move || {
            while !collecting.is_finished() {
                memory.beat();
                thread::sleep(HEARTBEAT_PERIOD);
            }
            memory.set_listening(false);
            collecting.join()
        });
        let result = run(command);
        is_done.store(true, Relaxed);
        let collected = beating.join().and_then(|collected| collected);
        Ok((
            result,
            collected.map_err(|_| anyhow!("the collector has failed, so there is no report"))?,
        ))
    })
}

fn collect(
    memory: &Memory,
    mut collector: Collector,
    mut sinks: Sinks,
    is_done: &AtomicBool,
) -> Collected {
    let (mut last_flush, requests) = (Instant::now(), askers::listen());
    while !is_done.load(Relaxed) {
        let rate = collector.sample();
        if last_flush.elapsed() >= FLUSH_PERIOD {
            let time = collector.drain(&mut sinks, || ());
            collector.send_to_all(State::Alive, time, &mut sinks);
            sinks.serve(&requests, &mut collector);
            sinks.flush();
            last_flush = Instant::now();
        } else if memory.needs_collector()
            || collector.has_ended_thread()
            || collector.until_drain().is_zero()
        {
            collector.drain(&mut sinks, || ());
        } else if rate == SampleRate::Often {
            thread::sleep(SampleRate::short_pause(machine_time()));
        } else {
            thread::sleep(POLL_PERIOD.min(collector.until_drain()));
        }
    }
    // A daemon may still be running. Its open ranges end here.
    memory.set_listening(false);
    let time = collector.drain_all(&mut sinks, || ());
    collector.pending_names().wait(NAMES_TIMEOUT);
    collector.send_to_all(State::Finished, time, &mut sinks);
    sinks.watchers.drain(..).for_each(|mut watcher| watcher.flush());
    let summary = sinks.has_process.then(|| sinks.analysis.summary());
    Collected { summary, trace: sinks.trace.map_or(Ok(()), Trace::finish) }
}
