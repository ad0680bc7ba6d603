//! Reads all the logs, and sends their events to a sink in the order of time.

use super::clock::{Clock, TickConverter};
use super::decoder::Decoder;
use super::sampler::SampleRate;
use super::sites::Sites;
use super::thread::{Emitter, Thread};
use range_probe::words::ticks_of_first;
use range_probe::{Cursor, Memory};
use range_report::event::{EventKind, NO_VALUES, SAMPLE_INTERVAL, Sink, State, ThreadKey, Time};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::{iter, mem};

/// After this many events the collector reports its progress, and samples the threads if that is due.
const EVENTS_PER_CHECK: u32 = 512;

/// The least nanoseconds between two reads of the counts. Each path with new calls costs an event, so
/// the pause is also at least [`PAUSE_PER_COUNT`] for each such path.
const MIN_COUNT_PAUSE: u64 = 40_000_000;
const PAUSE_PER_COUNT: u64 = 100_000;

/// Collects the events of one process.
pub struct Collector {
    memory: &'static Memory,
    pid: u32,
    clock: Clock,
    converter: TickConverter,
    sites: Sites,
    /// Each thread that has a log.
    threads: Vec<Thread>,
    decoder: Decoder,
    /// The words that have been read from all the logs, one thread after another.
    batch: Vec<u64>,
    /// The ticks up to which events have been sent.
    drained: u64,
    /// When the counts were last read, and how many paths had new calls then.
    last_counts: (u64, u64),
}

impl Collector {
    pub fn new(memory: &'static Memory, pid: u32, clock: Clock, converter: TickConverter) -> Self {
        let (sites, (threads, decoder, batch, drained, last_counts)) =
            (Sites::new(memory), Default::default());
        Self { memory, pid, clock, converter, sites, threads, decoder, batch, drained, last_counts }
    }

    /// The key and the description of each thread that has had events and has not ended, for a sink
    /// that begins now.
    pub fn threads(&self) -> impl Iterator<Item = (ThreadKey, EventKind<'_>)> {
        let known = self.threads.iter().filter(|thread| thread.os_id.is_some());
        known.map(|thread| (thread.key, thread.description()))
    }

    fn add_new_threads(&mut self) {
        let cursors = iter::from_fn(|| Cursor::of_new_thread(self.memory));
        self.threads.extend(cursors.map(|cursor| Thread::new(cursor, self.pid)));
    }

    /// Samples each thread that counts calls, and says how soon to do so again.
    pub fn sample(&mut self) -> SampleRate {
        self.add_new_threads();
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
        self.add_new_threads();
        self.batch.clear();
        let mut unread = Vec::from_iter(self.threads.iter_mut().map(|thread| {
            let start = self.batch.len();
            self.batch.extend(mem::take(&mut thread.late));
            thread.cursor.read(&mut self.batch);
            start..self.batch.len()
        }));
        progress();
        self.merge(&mut unread, now, sink, progress);

        let out =
            &mut Emitter { sink, sites: &mut self.sites, converter: &self.converter, ticks: now };
        for (thread, unread) in self.threads.iter_mut().zip(unread) {
            thread.late.extend(&self.batch[unread]);
            thread.take_samples(out);
        }
        if with_counts {
            self.last_counts = (now, counts.iter().map(Vec::len).sum::<usize>() as u64);
        }
        for (thread, counts) in self.threads.iter_mut().zip(counts) {
            counts.into_iter().for_each(|count| thread.add_count(count, out));
            thread.sampler.review(&thread.cursor, mem::take(&mut thread.has_counted), now, clock);
        }
        let has_ended = |thread: &mut Thread| thread.cursor.is_at_end() && thread.late.is_empty();
        self.threads.extract_if(.., has_ended).for_each(|thread| thread.finish(clock, out));
        for state in [
            State::Lost(self.memory.take_lost()),
            State::OutOfOrder(self.memory.take_out_of_order()),
        ] {
            if !matches!(state, State::Lost(0) | State::OutOfOrder(0)) {
                out.send(EventKind::State(state), ThreadKey::of_process(self.pid), &NO_VALUES);
            }
        }
        self.drained = now;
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

    /// The time that an event would get now.
    pub fn now(&self) -> Time {
        self.converter.time((self.clock.now)())
    }

    /// Sets the clock afresh. It has drifted if nothing has called [`correct_clock`](Self::correct_clock) for long.
    pub fn set_clock(&mut self, converter: TickConverter) {
        self.converter = converter;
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

    /// Frees the buffers, while no sink wants events.
    pub fn shrink(&mut self) {
        (self.batch, self.decoder) = Default::default();
    }
}

fn sample_all(threads: &mut [Thread], clock: Clock) -> SampleRate {
    let rates = threads.iter_mut().map(|thread| thread.sampler.sample(&thread.cursor, clock));
    rates.max().unwrap_or(SampleRate::Never)
}
