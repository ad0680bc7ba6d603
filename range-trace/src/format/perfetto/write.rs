//! Writes a track for each process, thread and counter, and the events on them.

use super::lanes::Lanes;
use super::proto::{
    self, Packet, ProcessDescriptor, ThreadDescriptor, TrackDescriptor, TrackEvent,
};
use super::sequence::{Key, Sequence, Table};
use crate::event::{Event, Process, Site, Step, Thread, ThreadKey, Time, to_float};
use crate::format::about::About;
use crate::format::args::{self, Arg};
use crate::format::output::Output;
use crate::format::writer::{self, End, State};
use range_core::Payload;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// The arg that holds the template of a formatted name.
pub const TEMPLATE: &str = "name template";

/// With more than this, they are all forgotten, and the threads that go on begin new ones.
/// The same holds for the tracks of counters.
pub const MOST_SEQUENCES: usize = 4096;

#[derive(Default)]
pub struct Writer {
    /// When the first process began. Each sequence's clock starts there.
    origin: Option<Time>,
    sequences: FxHashMap<ThreadKey, Sequence>,
    last_sequence: u32,
    lanes: Lanes,
    last_lane: u64,
    /// The tracks of the counters that have been described, or of the latest ones.
    counters: FxHashSet<u64>,
}

/// The id of a track, from what it is for. They differ between processes, even in different files.
fn uuid(pid: u32, purpose: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((pid, purpose))
}

fn process_track(pid: u32) -> u64 {
    uuid(pid, "process")
}

/// Unlike the others, this one can be turned back, so a reader needs no table of threads.
fn thread_track(key: ThreadKey) -> u64 {
    key.number << 33 | 1 << 32 | u64::from(key.pid)
}

#[cfg(feature = "cli")]
pub fn thread_of(track: u64) -> ThreadKey {
    ThreadKey { pid: track as u32, number: track >> 33 }
}

fn describe(track: TrackDescriptor, time: Option<Time>, bytes: &mut Vec<u8>) {
    let clock = time.map_or(0, |_| proto::REALTIME);
    Packet {
        sequence: 1,
        timestamp: time,
        clock,
        track: Some(Box::new(track)),
        ..Packet::default()
    }
    .write(bytes);
}

impl Writer {
    #[inline]
    fn sequence(&mut self, thread: ThreadKey, bytes: &mut Vec<u8>) -> &mut Sequence {
        if self.sequences.len() > MOST_SEQUENCES {
            self.sequences.clear();
        }
        self.sequences.entry(thread).or_insert_with(|| {
            self.last_sequence += 1;
            Sequence::begin(
                self.last_sequence + 1,
                thread_track(thread),
                self.origin.unwrap_or_default(),
                bytes,
            )
        })
    }

    fn lane(&mut self, pid: u32, site: &Site, time: Time, bytes: &mut Vec<u8>) -> u64 {
        self.lanes.take(pid, site.index, time).unwrap_or_else(|| {
            self.last_lane += 1;
            let (uuid, parent) = (uuid(pid, ("lane", self.last_lane)), process_track(pid));
            let name = Some(site.name.into());
            describe(
                TrackDescriptor { uuid, parent, name, ..TrackDescriptor::default() },
                None,
                bytes,
            );
            uuid
        })
    }

    fn counter(&mut self, pid: u32, name: &str, site: &Site, bytes: &mut Vec<u8>) -> u64 {
        let (uuid, parent) = (uuid(pid, (name, site.domain)), process_track(pid));
        if self.counters.len() > MOST_SEQUENCES {
            self.counters.clear();
        }
        if self.counters.insert(uuid) {
            let (name, description) = (Some(name.into()), site.domain.map(String::from));
            let track = TrackDescriptor {
                uuid,
                parent,
                name,
                description,
                counter: Some(()),
                ..TrackDescriptor::default()
            };
            describe(track, None, bytes);
        }
        uuid
    }
}

impl writer::Writer for Writer {
    fn process(&mut self, process: &Process, out: &mut Output) {
        if self.origin.is_none() {
            self.origin = Some(process.began);
            // This sequence has the descriptions of the tracks. It tells Perfetto which clock to use.
            Sequence::begin(1, process_track(process.pid), process.began, &mut out.batch);
        }
        let track = TrackDescriptor {
            uuid: process_track(process.pid),
            process: Some(ProcessDescriptor { pid: process.pid, name: process.name.clone() }),
            description: Some(json!(About::of(process)).to_string()),
            ..TrackDescriptor::default()
        };
        describe(track, Some(process.began), &mut out.batch);
    }

    fn thread(&mut self, Thread { key, os_id, name }: &Thread, out: &mut Output) {
        let thread = Some(ThreadDescriptor {
            pid: key.pid,
            tid: os_id.unwrap_or(key.number),
            name: name.clone(),
        });
        describe(
            TrackDescriptor { uuid: thread_track(*key), thread, ..TrackDescriptor::default() },
            None,
            &mut out.batch,
        );
    }

    fn event(&mut self, event: &Event<'_>, site: &'static Site, out: &mut Output) -> u64 {
        let (Event { step, thread, time, values }, bytes) = (*event, &mut out.batch);
        let key =
            (matches!(step, Step::Push(..)) && values.is_empty()).then_some(Key::Push(site.index));
        if key.is_some_and(|key| self.sequence(thread, bytes).repeat(time, key, bytes)) {
            return 0;
        }
        let (kind, track) = match (step, values.payload) {
            (Step::Push(..), _) => (proto::BEGIN, 0),
            (Step::Start(..), _) => (proto::BEGIN, self.lane(thread.pid, site, time, bytes)),
            (Step::Sample(_), Some(value)) => {
                let track = self.counter(
                    thread.pid,
                    values.name.as_deref().unwrap_or(site.name),
                    site,
                    bytes,
                );
                let counter_value = match value {
                    Payload::Unsigned(n) => i64::try_from(n).ok(),
                    Payload::Signed(n) => Some(n),
                    Payload::Float(_) => None,
                };
                let double_counter_value = counter_value.is_none().then(|| to_float(value));
                let sequence = self.sequence(thread, bytes);
                let template = values.name.as_ref().map(|_| (TEMPLATE, Arg::Constant(site.name)));
                let event = TrackEvent {
                    annotations: template.map(|arg| sequence.annotate(arg)).into_iter().collect(),
                    kind: proto::COUNTER,
                    track,
                    counter_value,
                    double_counter_value,
                    ..TrackEvent::default()
                };
                sequence.write(time, event, None, bytes);
                return 0;
            }
            _ => (proto::INSTANT, 0),
        };
        let sequence = self.sequence(thread, bytes);
        let mut event =
            TrackEvent { kind, track, name: values.name.clone(), ..TrackEvent::default() };
        event.category_iid =
            site.domain.map_or(0, |domain| sequence.intern(Table::Category, domain));
        if site.category.is_some() || values.payload.is_some() || !values.fields.is_empty() {
            let args = args::of_event(site, values).filter(|(name, _)| *name != "domain");
            event.annotations.extend(args.map(|arg| sequence.annotate(arg)));
        }
        match event.name {
            Some(_) => {
                event.annotations.push(sequence.annotate((TEMPLATE, Arg::Constant(site.name))))
            }
            None => event.name_iid = sequence.intern(Table::Name, site.name),
        }
        sequence.write(time, event, key, bytes);
        track
    }

    fn end(&mut self, end: &End<'_>, out: &mut Output) {
        let track = end.written.link;
        if end.is_start_end {
            self.lanes.put_back(end.thread.pid, end.site.index, end.time, track);
        }
        let sequence = self.sequence(end.thread, &mut out.batch);
        let key = (!end.is_start_end && end.recorded.is_empty()).then_some(Key::Pop);
        if key.is_some_and(|key| sequence.repeat(end.time, key, &mut out.batch)) {
            return;
        }
        let mut event = TrackEvent { kind: proto::END, track, ..TrackEvent::default() };
        args::of_fields(end.recorded)
            .for_each(|arg| event.annotations.push(sequence.annotate(arg)));
        sequence.write(end.time, event, key, &mut out.batch);
    }

    /// Describes the process again, with no more than its id, its state and the time.
    fn state(&mut self, pid: u32, state: State, time: Time, out: &mut Output) {
        let (process, description) =
            (Some(ProcessDescriptor { pid, name: String::new() }), Some(state.name().into()));
        let track = TrackDescriptor {
            uuid: process_track(pid),
            process,
            description,
            ..TrackDescriptor::default()
        };
        describe(track, Some(time), &mut out.batch);
    }
}
