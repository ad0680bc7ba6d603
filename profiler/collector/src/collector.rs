//! Reads all the logs, and sends their events to a sink in the order of time.

use crate::clock::{Clock, TickConverter};
use crate::cpu::{CpuReader, Found, PendingNames};
use crate::decoder::Decoder;
use crate::processes::Processes;
use crate::sampler::SampleRate;
use crate::sites::Sites;
use crate::thread::{Emitter, Thread};
use range_probe::words::ticks_of_first;
use range_probe::{Cursor, Memory};
use range_report::event::{
    Allocations, Amount, Event, EventKind, NO_VALUES, SAMPLE_INTERVAL, Sink, State, ThreadKey,
    Time, Usage,
};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

/// After this many events the collector reports its progress, and samples the threads if that is due.
const EVENTS_PER_CHECK: u32 = 512;

/// The least nanoseconds between two reads of the counts. Each path with new calls costs an event, so
/// the pause is also at least [`PAUSE_PER_COUNT`] for each such path.
const MIN_COUNT_PAUSE: u64 = 40_000_000;
const PAUSE_PER_COUNT: u64 = 100_000;

/// A drain of this many words takes about a quarter of a millisecond. On a machine with no idle core, much
/// longer drains show in a server's latency. So do much more frequent ones, because the scheduler then
/// keeps the collector waiting for a core, and moves the server's threads around it.
const WORDS_PER_DRAIN: u64 = 4096;

/// Collects the events in one memory. The [crate documentation](crate) has an example.
pub struct Collector {
    memory: &'static Memory,
    source: Source,
    clock: Clock,
    converter: TickConverter,
    sites: Sites,
    /// Each thread that has a log.
    threads: Vec<Thread>,
    /// The places of those threads in the memory.
    indices: FxHashSet<u32>,
    decoder: Decoder,
    /// The words that have been read from all the logs, one thread after another.
    batch: Vec<u64>,
    /// The ticks up to which events have been sent.
    drained: u64,
    /// The nanoseconds in which the logs get [`WORDS_PER_DRAIN`] words, at their latest rate.
    drain_period: u64,
    /// When the counts were last read, and how many paths had new calls then.
    last_counts: (u64, u64),
    cpu: CpuReader,
    /// The CPU time of threads that have had no range, with their processes and its ticks.
    cpu_outside: Vec<(u32, u64, Amount)>,
    /// The allocations outside any range that the sink has had, and the sum of their sizes.
    allocated_outside: (u64, u64),
}

/// Whose threads write to the memory.
enum Source {
    /// The process with this id. The caller tells the sink of its beginning and its end.
    One(u32),
    Many(Processes),
}

impl Collector {
    /// A collector for the memory of one process.
    #[must_use]
    pub fn new(memory: &'static Memory, pid: u32, converter: TickConverter) -> Self {
        let mut collector = Self::of(memory, Source::One(pid), converter, "");
        collector.cpu.add_process(0, pid, pid);
        collector
    }

    /// A collector for shared memory. `workspace` is the folder of the user's own packages.
    #[must_use]
    pub fn of_processes(
        memory: &'static Memory,
        processes: Processes,
        converter: TickConverter,
        workspace: &Path,
    ) -> Self {
        let marker = range_probe::shared::MEMFD.0;
        let mut collector = Self::of(memory, Source::Many(processes), converter, marker);
        collector.cpu.names.workspace = Some(workspace.into());
        collector
    }

    fn of(
        memory: &'static Memory,
        source: Source,
        converter: TickConverter,
        marker: &'static str,
    ) -> Self {
        let (clock, sites) = (converter.clock, Sites::new(memory));
        let (threads, indices, decoder, batch, drained, last_counts) = Default::default();
        Self {
            memory,
            source,
            clock,
            converter,
            sites,
            threads,
            indices,
            decoder,
            batch,
            drained,
            drain_period: u64::MAX,
            last_counts,
            cpu: CpuReader::new(memory, marker),
            cpu_outside: Vec::new(),
            allocated_outside: (0, 0),
        }
    }

    /// The key and the description of each thread that has had events and has not ended, for a sink
    /// that begins now.
    pub fn threads(&self) -> impl Iterator<Item = (ThreadKey, EventKind<'_>)> {
        let known = self.threads.iter().filter(|thread| thread.os_id.is_some());
        known.map(|thread| (thread.key, thread.description()))
    }

    /// The names of code that are still being looked up. Wait for them before the last use of a sink.
    #[must_use]
    pub fn pending_names(&self) -> PendingNames {
        self.cpu.names.pending.clone()
    }

    /// Finds the new threads, and hands each CPU sample to its thread.
    fn look_around(&mut self) {
        // The samples are taken first, so that the thread of each is known afterwards.
        let samples = Vec::from_iter(self.memory.take_cpu_samples());
        self.add_new_threads();
        for Found { pid, os_thread, sample, amount } in self.cpu.read(samples) {
            let now = (self.clock.now)();
            let ticks = sample.map_or(now, |(.., ticks)| ticks.min(now));
            let thread = self.threads.iter_mut().find(|thread| match sample {
                Some((number, ..)) => thread.key == ThreadKey { pid, number },
                None => (thread.key.pid, thread.os_id) == (pid, Some(os_thread)),
            });
            match (thread, sample) {
                (Some(thread), _) => {
                    let position = sample.map_or(thread.cursor.position().0, |sample| sample.1);
                    thread.sampler.add_cpu(position, ticks, amount);
                    thread.alive_at = thread.alive_at.max(ticks);
                }
                (None, None | Some((0, ..))) => self.cpu_outside.push((pid, ticks, amount)),
                // The thread has ended, and its ranges are no longer known.
                (None, Some(_)) => {}
            }
        }
    }

    fn add_new_threads(&mut self) {
        // A program that has damaged the list of new threads could make it endless.
        while let Some(cursor) = Cursor::of_new_thread(self.memory)
            && self.indices.insert(cursor.index())
        {
            let pid = match &mut self.source {
                Source::One(pid) => *pid,
                Source::Many(processes) => {
                    let (pid, id) = (processes.add_thread(&cursor), cursor.origin().0);
                    self.cpu.add_process(id.serial, id.pid, pid);
                    pid
                }
            };
            self.threads.push(Thread::new(cursor, pid));
        }
    }

    /// Whether a thread has ended, so that a drain would free its memory.
    #[must_use]
    pub fn has_ended_thread(&self) -> bool {
        self.threads.iter().any(|thread| thread.cursor.has_ended())
    }

    /// How long the next drain can wait, and still be a short one.
    #[must_use]
    pub fn until_drain(&self) -> Duration {
        let passed = (self.clock.nanos)(self.drained, (self.clock.now)());
        Duration::from_nanos(self.drain_period.saturating_sub(passed))
    }

    /// Samples each thread that counts calls, and says how soon to do so again.
    pub fn sample(&mut self) -> SampleRate {
        self.look_around();
        sample_all(&mut self.threads, self.clock)
    }

    /// Sends every event up to now, and gives the time of that moment. An event that caused any of
    /// those was published before that moment, so it is among them.
    ///
    /// It calls `progress` once the logs have room again, and every so often after that.
    pub fn drain(&mut self, sink: &mut dyn Sink, progress: impl FnMut()) -> Time {
        let (then, paths) = self.last_counts;
        let passed = (self.clock.nanos)(then, (self.clock.now)());
        self.read(passed >= MIN_COUNT_PAUSE.max(paths * PAUSE_PER_COUNT), sink, progress)
    }

    /// Does what [`drain`](Self::drain) does, and also sends the counts and the samples up to now.
    pub fn drain_all(&mut self, sink: &mut dyn Sink, progress: impl FnMut()) -> Time {
        self.sample();
        self.threads.iter_mut().for_each(|thread| thread.sampler.report_slow_calls(0, self.clock));
        self.read(true, sink, progress)
    }

    fn read(&mut self, with_counts: bool, sink: &mut dyn Sink, mut progress: impl FnMut()) -> Time {
        // The counts are read before the clock. So any range that they belong under has begun in this
        // batch, or before it.
        let counting = if with_counts { &self.threads[..] } else { &[] };
        let counts = Vec::from_iter(counting.iter().map(Thread::new_counts));
        let (now, clock) = ((self.clock.now)(), self.clock);
        self.look_around();
        self.batch.clear();
        let mut broken_logs = 0;
        let read = |thread: &mut Thread| {
            let start = self.batch.len();
            self.batch.extend(mem::take(&mut thread.late));
            broken_logs += u64::from(!thread.cursor.read(&mut self.batch, clock.now));
            start..self.batch.len()
        };
        let mut unread =
            self.memory.make_room(|| Vec::from_iter(self.threads.iter_mut().map(read)));
        if let Source::Many(processes) = &mut self.source {
            processes.begin_new(self.memory, &self.converter, now, sink);
        }
        progress();
        self.merge(&mut unread, now, sink, progress);

        let out =
            &mut Emitter { sink, sites: &mut self.sites, converter: &self.converter, ticks: now };
        let is_shared = matches!(self.source, Source::Many(_));
        let last_moment = |thread: &Thread| {
            if is_shared && thread.cursor.is_at_end() { thread.alive_at } else { now }
        };
        for (thread, unread) in self.threads.iter_mut().zip(unread) {
            thread.late.extend(&self.batch[unread]);
            out.ticks = last_moment(thread);
            thread.take_samples(out);
        }
        if with_counts {
            self.last_counts = (now, counts.iter().map(Vec::len).sum::<usize>() as u64);
        }
        for (thread, counts) in self.threads.iter_mut().zip(counts) {
            out.ticks = last_moment(thread);
            counts.into_iter().for_each(|count| thread.add_count(count, out));
            thread.sampler.review(&thread.cursor, mem::take(&mut thread.has_counted), now, clock);
        }
        let has_ended = |thread: &mut Thread| thread.cursor.is_at_end() && thread.late.is_empty();
        let pid = match &self.source {
            Source::One(pid) => Some(*pid),
            Source::Many(_) => self.threads.first().map(|thread| thread.key.pid),
        };
        let outside = |amount| Usage { path: &[], inner: 0, amount };
        for (pid, ticks, amount) in self.cpu_outside.drain(..) {
            out.ticks = ticks.min(now);
            out.send(EventKind::Usage(&outside(amount)), ThreadKey::of_process(pid), &NO_VALUES);
        }
        if let Some(process) = pid.map(ThreadKey::of_process) {
            out.ticks = self.threads.first().map_or(now, last_moment);
            let lost = State::Lost(self.memory.take_lost().saturating_add(broken_logs));
            let allocated = self.memory.allocated_outside();
            let states = [lost, State::OutOfOrder(self.memory.take_out_of_order())].into_iter();
            let counted = allocated.map(|_| State::AllocationsCounted);
            for state in states.chain(self.cpu.states()).chain(counted) {
                if !matches!(state, State::Lost(0) | State::OutOfOrder(0)) {
                    out.send(EventKind::State(state), process, &NO_VALUES);
                }
            }
            if let Some(all) = allocated.filter(|all| all.0 > self.allocated_outside.0) {
                let known = mem::replace(&mut self.allocated_outside, all);
                let new =
                    Allocations { count: all.0 - known.0, bytes: all.1.saturating_sub(known.1) };
                out.send(EventKind::Usage(&outside(Amount::Allocations(new))), process, &NO_VALUES);
            }
        }
        for thread in self.threads.extract_if(.., has_ended) {
            let (pid, alive_at) = (thread.key.pid, thread.alive_at);
            self.indices.remove(&thread.cursor.index());
            if let Source::Many(processes) = &mut self.source {
                // The thread's last moment, and not this one, is when its open ranges stopped.
                out.ticks = alive_at;
                thread.finish(clock, out);
                if processes.remove_thread(pid, out) {
                    self.cpu.remove_process(pid);
                }
            } else {
                thread.finish(clock, out);
            }
        }
        let passed = (clock.nanos)(mem::replace(&mut self.drained, now), now);
        let period = passed.saturating_mul(WORDS_PER_DRAIN).checked_div(self.batch.len() as u64);
        self.drain_period = period.unwrap_or(u64::MAX).max(SAMPLE_INTERVAL);
        self.converter.time(now)
    }

    /// Sends the events up to `now`. `unread` has each thread's part of the batch, and is left with the rest.
    fn merge(
        &mut self,
        unread: &mut [Range<usize>],
        now: u64,
        sink: &mut dyn Sink,
        mut progress: impl FnMut(),
    ) {
        let out =
            &mut Emitter { sink, sites: &mut self.sites, converter: &self.converter, ticks: now };
        let firsts = unread.iter().enumerate().filter_map(|(at, part)| {
            Some(Reverse((ticks_of_first(&self.batch[part.clone()])?, at)))
        });
        let mut next = BinaryHeap::from_iter(firsts);
        let (mut events, mut sampled_at) = (0_u32, now);
        while let Some(Reverse((_, at))) = next.pop().filter(|Reverse((ticks, _))| *ticks <= now) {
            // This thread's events go on until another thread has an earlier one.
            let until = next.peek().map_or(now, |Reverse((ticks, _))| now.min(*ticks));
            let mut words = &self.batch[unread[at].clone()];
            let following = loop {
                self.decoder.decode(&mut words, &mut self.threads, at, out);
                events = (events + 1) % EVENTS_PER_CHECK;
                match ticks_of_first(words) {
                    Some(ticks) if ticks <= until && events != 0 => {}
                    following => break following,
                }
            };
            self.threads[at].alive_at = self.threads[at].alive_at.max(out.ticks);
            unread[at].start = unread[at].end - words.len();
            next.extend(following.map(|ticks| Reverse((ticks, at))));
            if events == 0 {
                progress();
                if (self.clock.nanos)(sampled_at, (self.clock.now)()) >= SAMPLE_INTERVAL {
                    sample_all(&mut self.threads, self.clock);
                    sampled_at = (self.clock.now)();
                }
            }
        }
        progress();
    }

    /// Sends a state of each process in shared memory that is still running.
    pub fn send_to_all(&self, state: State, time: Time, sink: &mut dyn Sink) {
        for process in self.running().map(ThreadKey::of_process) {
            sink.event(&Event::new(EventKind::State(state), process, time));
        }
    }

    /// The id of each process in shared memory that is still running.
    pub fn running(&self) -> impl Iterator<Item = u32> {
        let processes =
            if let Source::Many(processes) = &self.source { Some(processes) } else { None };
        processes.into_iter().flat_map(Processes::running)
    }

    /// The time that an event would get now.
    pub fn now(&self) -> Time {
        self.converter.time((self.clock.now)())
    }

    /// Sets the clock afresh. It has drifted if nothing has called [`correct_clock`](Self::correct_clock) for long.
    pub fn set_clock(&mut self) {
        self.converter = TickConverter::new(self.clock);
    }

    /// Keeps the times of later events close to the system's clock. Call it every so often.
    pub fn correct_clock(&mut self) {
        self.converter.steer(self.drained);
    }

    /// Makes the probe time the first calls of every site again, as for a recording that begins now.
    pub fn time_again(&mut self) {
        self.memory.restart(self.drained);
        self.threads.iter().for_each(|thread| thread.cursor.time_again());
    }

    /// Frees the buffers and ends the helper threads, while no sink wants events.
    pub fn shrink(&mut self) {
        self.cpu.stop();
        (self.batch, self.decoder) = Default::default();
    }
}

fn sample_all(threads: &mut [Thread], clock: Clock) -> SampleRate {
    let now = (clock.now)();
    let rates = threads.iter_mut().filter(|thread| !thread.cursor.has_ended()).map(|thread| {
        let rate = thread.sampler.sample(&thread.cursor, clock);
        thread.alive_at = thread.sampler.samples.back().map_or(now, |last| last.ticks.max(now));
        rate
    });
    rates.max().unwrap_or(SampleRate::Never)
}
