//! Reads all the logs, and hands their events to the listeners in the order of time.

use super::decoder::Decoder;
use super::listener::Listener;
use super::member::Member;
use super::room::Room;
use super::sampler::{Clock, Pace};
use crate::analyze::Pipeline;
use crate::event::{SAMPLE_GAP, State, Thread};
use crate::lock::lock;
use crate::os;
use range_probe::words::ticks_of_first;
use range_probe::{Cursor, Memory};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, iter, mem};

/// After this many events the collector shows that it is alive, and samples the threads if that is due.
const EVENTS_PER_LOOK: u32 = 512;

/// The nanoseconds between two reads of the counts: at least so many, and so many for each path that had new calls.
const BETWEEN_COUNTS: u64 = 40_000_000;
const PER_COUNT: u64 = 100_000;

/// What marked threads leave for the collector.
pub struct Inbox {
    pub memory: &'static Memory,
    pub room: &'static Room,
    pub names: &'static Mutex<Vec<(u64, String)>>,
    pub gpu_states: &'static Mutex<Vec<State>>,
}

pub struct Collector {
    pub listeners: Vec<Listener>,
    /// The results of the recordings that were finished for their owners, by their ids.
    pub closed: BTreeMap<u64, io::Result<Pipeline>>,
    clock: Clock,
    memory: Option<&'static Memory>,
    /// Each thread that has a log.
    members: Vec<Member>,
    decoder: Decoder,
    batch: Vec<u64>,
    /// When the counts were last read, and how many paths had new calls.
    counted: (u64, u64),
}

impl Collector {
    pub const fn new(clock: Clock) -> Self {
        Self {
            listeners: Vec::new(),
            closed: BTreeMap::new(),
            clock,
            memory: None,
            members: Vec::new(),
            decoder: Decoder::new(),
            batch: Vec::new(),
            counted: (0, 0),
        }
    }

    /// The threads that have had events, and have not ended.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.members.iter().map(|member| &member.thread).filter(|thread| thread.os_id.is_some())
    }

    fn admit(&mut self, memory: &'static Memory) {
        self.memory = Some(memory);
        self.members.extend(iter::from_fn(|| Cursor::of_new_thread(memory)).map(Member::new));
    }

    /// Samples each thread that counts calls, and says how soon to do so again.
    pub fn sample(&mut self, memory: &'static Memory) -> Pace {
        self.admit(memory);
        self.sample_members()
    }

    fn sample_members(&mut self) -> Pace {
        let paces =
            self.members.iter_mut().map(|member| member.sampler.sample(&member.cursor, self.clock));
        paces.max().unwrap_or(Pace::Never)
    }

    /// [`drain`](Self::drain), with the counts and the samples up to this moment too.
    pub fn drain_all(&mut self, inbox: &Inbox) -> u64 {
        self.sample(inbox.memory);
        self.members.iter_mut().for_each(|member| member.sampler.report_slow_calls(0, self.clock));
        self.read(inbox, true)
    }

    /// Hands on every event up to now, and gives the ticks of that moment.
    ///
    /// An event that caused one of those was published before that moment, so it is among them.
    pub fn drain(&mut self, inbox: &Inbox) -> u64 {
        let (then, paths) = self.counted;
        let passed = (self.clock.nanos)(then, (self.clock.now)());
        self.read(inbox, passed >= BETWEEN_COUNTS.max(paths * PER_COUNT))
    }

    fn read(&mut self, inbox: &Inbox, with_counts: bool) -> u64 {
        // Counts are read before the clock. So a range that they belong under has begun in this batch, or before.
        let counting = if with_counts { &self.members[..] } else { &[] };
        let counts = Vec::from_iter(counting.iter().map(Member::new_counts));
        let now = (self.clock.now)();
        self.admit(inbox.memory);
        for (os_id, name) in mem::take(&mut *lock(inbox.names)) {
            let member = self.members.iter_mut().rfind(|member| member.thread.os_id == Some(os_id));
            self.decoder.name_thread(member, os_id, name, &mut self.listeners);
        }

        self.batch.clear();
        let was_full = inbox.memory.is_full();
        let mut unread = Vec::from_iter(self.members.iter_mut().map(|member| {
            let start = self.batch.len();
            self.batch.extend(mem::take(&mut member.late));
            member.cursor.read(&mut self.batch);
            start..self.batch.len()
        }));
        was_full.then(|| inbox.room.has_room.ring());
        self.merge(&mut unread, now, inbox.room);
        for (member, unread) in self.members.iter_mut().zip(unread) {
            member.late.extend(&self.batch[unread]);
            member.take_samples(now, &mut self.listeners);
        }
        if with_counts {
            self.counted = (now, counts.iter().map(Vec::len).sum::<usize>() as u64);
        }
        for (member, counts) in self.members.iter_mut().zip(counts) {
            counts.into_iter().for_each(|count| member.add_count(count, now, &mut self.listeners));
            member.sampler.review(
                &member.cursor,
                mem::take(&mut member.has_counted),
                now,
                self.clock,
            );
        }

        let is_over = |member: &mut Member| member.cursor.is_at_end() && member.late.is_empty();
        for mut member in self.members.extract_if(.., is_over) {
            member.sampler.report_slow_calls(0, self.clock);
            member.take_samples(now, &mut self.listeners);
            for count in member.new_counts() {
                member.add_count(count, now, &mut self.listeners);
            }
            self.listeners
                .iter_mut()
                .for_each(|listener| listener.pipeline.forget_thread(member.thread.key));
            member.cursor.release();
        }
        let mut states = mem::take(&mut *lock(inbox.gpu_states));
        states.extend([
            State::Lost(inbox.memory.take_lost()),
            State::OutOfOrder(inbox.memory.take_out_of_order()),
        ]);
        states.retain(|state| !matches!(state, State::Lost(0) | State::OutOfOrder(0)));
        for state in states {
            self.listeners.iter_mut().for_each(|listener| listener.state(state, now));
        }
        now
    }

    /// `unread` has each member's part of the batch.
    fn merge(&mut self, unread: &mut [Range<usize>], now: u64, room: &Room) {
        let firsts = unread.iter().enumerate().filter_map(|(at, part)| {
            Some(Reverse((ticks_of_first(&self.batch[part.clone()])?, at)))
        });
        let mut next = BinaryHeap::from_iter(firsts);
        let (mut events, mut sampled_at) = (0_u32, now);
        while let Some(Reverse((_, at))) = next.pop().filter(|Reverse((ticks, _))| *ticks <= now) {
            let member = &mut self.members[at];
            let until = next.peek().map_or(now, |Reverse((ticks, _))| now.min(*ticks));
            let mut words = &self.batch[unread[at].clone()];
            let following = loop {
                self.decoder.read_one(&mut words, member, &mut self.listeners);
                events = (events + 1) % EVENTS_PER_LOOK;
                match ticks_of_first(words) {
                    Some(ticks) if ticks <= until && events != 0 => {}
                    following => break following,
                }
            };
            unread[at].start = unread[at].end - words.len();
            next.extend(following.map(|ticks| Reverse((ticks, at))));
            if events == 0 {
                room.progress.fetch_add(1, Relaxed);
                if (self.clock.nanos)(sampled_at, (self.clock.now)()) >= SAMPLE_GAP {
                    self.sample_members();
                    sampled_at = (self.clock.now)();
                }
            }
        }
        room.progress.fetch_add(1, Relaxed);
    }

    /// Has the first calls of every site timed again, as a recording begins at these ticks.
    pub fn time_again(&mut self, ticks: u64) {
        self.memory.inspect(|memory| memory.restart(ticks));
        self.members.iter().for_each(|member| member.cursor.time_again());
    }

    /// Frees what only listeners need, if there are none.
    pub fn tidy(&mut self) {
        if self.listeners.is_empty() {
            self.batch = Vec::new();
            self.decoder = Decoder::new();
        }
    }

    /// Completes every file, and prints the report that was asked for.
    pub fn close(&mut self, ticks: u64) {
        for listener in self.listeners.extract_if(.., |listener| listener.pipeline.has_file()) {
            self.closed
                .insert(listener.id, listener.finish(ticks).inspect_err(|error| os::warn(error)));
        }
        for listener in self.listeners.extract_if(.., |listener| listener.prints_report) {
            _ = listener
                .finish(ticks)
                .map(|pipeline| os::print_error(&pipeline.summary().at_exit()));
        }
    }
}
