//! Reads all the logs, and hands their events to the listeners in the order of time.

use super::clock::{self, CLOCK};
use super::decoder::{Decoder, Member};
use super::listener::Listener;
use super::log::{Cursor, Log};
use super::pool::{Chunk, List, Pool};
use super::sampler;
use super::words::ticks_of_first;
use crate::analyze::Pipeline;
use crate::event::{State, Thread};
use crate::lock::lock;
use crate::os;
use range_backend::support::guards::REFUSED;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, mem};

/// After this many events the collector beats, and shows that it is alive.
const EVENTS_PER_LOOK: u32 = 1024;

/// What marked threads leave for the collector, and get back from it.
pub struct Inbox<'a> {
    pub pool: &'a Pool,
    pub newcomers: &'a List<Log>,
    pub spare_logs: &'a List<Log>,
    pub names: &'a Mutex<Vec<(u64, String)>>,
    pub gpu_states: &'a Mutex<Vec<State>>,
}

pub struct Collector {
    pub listeners: Vec<Listener>,
    /// The results of the recordings that were finished for their owners, by their ids.
    pub closed: BTreeMap<u64, io::Result<Pipeline>>,
    /// Each thread that has a log, with the words of it that came too late for the last batch.
    members: Vec<(Member, Vec<u64>)>,
    decoder: Decoder,
    batch: Vec<u64>,
    spent_chunks: Vec<&'static Chunk>,
    spent_logs: Vec<&'static Log>,
}

impl Collector {
    pub const fn new() -> Self {
        Self {
            listeners: Vec::new(),
            closed: BTreeMap::new(),
            members: Vec::new(),
            decoder: Decoder::new(),
            batch: Vec::new(),
            spent_chunks: Vec::new(),
            spent_logs: Vec::new(),
        }
    }

    /// The threads that have had events, and have not ended.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.members
            .iter()
            .map(|(member, _)| &member.thread)
            .filter(|thread| thread.os_id.is_some())
    }

    /// Hands on every event up to now, and gives the ticks of that moment.
    ///
    /// An event that caused one of those was published before that moment, so it is among them.
    pub fn drain(&mut self, inbox: &Inbox<'_>) -> u64 {
        let now = CLOCK.raw();
        let mut newcomers = Vec::new();
        inbox.newcomers.take(&mut newcomers);
        self.members
            .extend(newcomers.into_iter().map(|log| (Member::new(Cursor::new(log)), Vec::new())));
        for (os_id, name) in mem::take(&mut *lock(inbox.names)) {
            let member =
                self.members.iter_mut().rfind(|(member, _)| member.thread.os_id == Some(os_id));
            self.decoder.name_thread(
                member.map(|(member, _)| member),
                os_id,
                name,
                &mut self.listeners,
            );
        }

        self.batch.clear();
        let mut unread = Vec::from_iter(self.members.iter_mut().map(|(member, late)| {
            let start = self.batch.len();
            self.batch.extend(mem::take(late));
            member.cursor.read(&mut self.batch, &mut self.spent_chunks);
            start..self.batch.len()
        }));
        inbox.pool.give_back(&mut self.spent_chunks);
        self.merge(&mut unread, now, inbox.pool);
        for ((_, late), unread) in self.members.iter_mut().zip(unread) {
            late.extend(&self.batch[unread]);
        }

        let is_over =
            |(member, late): &mut (Member, Vec<u64>)| member.cursor.is_at_end && late.is_empty();
        for (mut member, _) in self.members.extract_if(.., is_over) {
            member.add_untimed_calls(member.cursor.log.latest.load(Relaxed), &mut self.listeners);
            self.listeners
                .iter_mut()
                .for_each(|listener| listener.pipeline.forget_thread(member.thread.key));
            member.cursor.log.sampler.clear();
            self.spent_logs.push(member.cursor.log);
        }
        inbox.spare_logs.give(&mut self.spent_logs);
        let lost = REFUSED.swap(0, Relaxed);
        let gpu_states = mem::take(&mut *lock(inbox.gpu_states));
        for state in gpu_states.into_iter().chain((lost > 0).then_some(State::Lost(lost))) {
            self.listeners.iter_mut().for_each(|listener| listener.state(state, now));
        }
        now
    }

    /// `unread` has each member's part of the batch.
    fn merge(&mut self, unread: &mut [Range<usize>], now: u64, pool: &Pool) {
        let firsts = unread.iter().enumerate().filter_map(|(at, part)| {
            Some(Reverse((ticks_of_first(&self.batch[part.clone()])?, at)))
        });
        let mut next = BinaryHeap::from_iter(firsts);
        let mut events = 0_u32;
        while let Some(Reverse((_, at))) = next.pop().filter(|Reverse((ticks, _))| *ticks <= now) {
            let member = &mut self.members[at].0;
            let until = next.peek().map_or(now, |Reverse((ticks, _))| now.min(*ticks));
            let mut words = &self.batch[unread[at].clone()];
            let following = loop {
                self.decoder.read_one(&mut words, member, &mut self.listeners);
                events = events.wrapping_add(1);
                if events.is_multiple_of(EVENTS_PER_LOOK) {
                    pool.progress.fetch_add(1, Relaxed);
                    clock::beat();
                }
                match ticks_of_first(words) {
                    Some(ticks) if ticks <= until => {}
                    following => break following,
                }
            };
            unread[at].start = unread[at].end - words.len();
            next.extend(following.map(|ticks| Reverse((ticks, at))));
        }
        pool.progress.fetch_add(1, Relaxed);
    }

    /// Hands on the counts of the calls that no sample stands for yet.
    pub fn add_untimed_calls(&mut self, ticks: u64) {
        self.members
            .iter_mut()
            .for_each(|(member, _)| member.add_untimed_calls(ticks, &mut self.listeners));
    }

    /// Has every site recorded whole, until it is judged again.
    pub fn stop_sampling(&mut self, ticks: u64) {
        sampler::judge_anew();
        self.members.iter().for_each(|(member, _)| member.withdraw_allowances());
        self.add_untimed_calls(ticks);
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
