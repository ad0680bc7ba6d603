//! Writes a track for each process, thread and counter, and the events on them.

use super::lanes::Lanes;
use super::proto::{
    self, Packet, ProcessDescriptor, ThreadDescriptor, TrackDescriptor, TrackEvent,
};
use super::sequence::{Key, Sequence, Table};
use crate::event::{Id, Process, State, Thread, ThreadKey, Time, to_float};
use crate::site::Site;
use crate::write::about::About;
use crate::write::args::{self, Arg, TEMPLATE};
use crate::write::json_text;
use crate::write::output::Output;
use crate::write::streams::Track;
use crate::write::writer::{self, Arrow, End, Entry, Shape, arrow_id};
use range_core::Payload;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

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
    /// Counts the flows from lanes.
    last_flow: u64,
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

    /// Gives the id of a new flow from a lane. Perfetto binds a [`proto::LegacyEvent`] only to a
    /// thread's slices, so this flow begins at an instant of its own.
    fn begin_flow(&mut self, lane: u64, thread: ThreadKey, time: Time, bytes: &mut Vec<u8>) -> u64 {
        self.last_flow += 1;
        let begins_flow = !arrow_id(thread.pid, self.last_flow);
        let sequence = self.sequence(thread, bytes);
        let event = TrackEvent {
            kind: proto::INSTANT,
            track: lane,
            name_iid: sequence.intern(Table::Name, "child"),
            begins_flow,
            ..TrackEvent::default()
        };
        sequence.write(time, event, None, bytes);
        begins_flow
    }

    fn sample(&mut self, entry: &Entry<'_>, value: Payload, bytes: &mut Vec<u8>) {
        let Entry { site, thread, time, values, .. } = *entry;
        let track =
            self.counter(thread.pid, values.name.as_deref().unwrap_or(site.name), site, bytes);
        let counter_value = match value {
            Payload::Unsigned(n) => i64::try_from(n).ok(),
            Payload::Signed(n) => Some(n),
            Payload::Float(_) => None,
        };
        let sequence = self.sequence(thread, bytes);
        let template = values.name.as_ref().map(|_| (TEMPLATE, Arg::Constant(site.name)));
        let event = TrackEvent {
            annotations: template.map(|arg| sequence.annotate(arg)).into_iter().collect(),
            kind: proto::COUNTER,
            track,
            counter_value,
            double_counter_value: counter_value.is_none().then(|| to_float(value)),
            ..TrackEvent::default()
        };
        sequence.write(time, event, None, bytes);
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

/// An event that has the entry's constant name, and its args.
fn named(kind: u32, entry: &Entry<'_>, sequence: &mut Sequence) -> TrackEvent {
    let args = args::of_event(entry.site, entry.values).filter(|(name, _)| *name != "domain");
    TrackEvent {
        kind,
        name_iid: sequence.intern(Table::Name, entry.site.name),
        annotations: args
            .chain(args::of_tags(entry.tags))
            .map(|arg| sequence.annotate(arg))
            .collect(),
        ..TrackEvent::default()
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
            description: Some(json_text::to_string(&About::of(process))),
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

    fn entry(&mut self, entry: &Entry<'_>, out: &mut Output) -> Option<u64> {
        let Entry { shape, site, thread, time, values, tags, source } = *entry;
        let bytes = &mut out.batch;
        let key = (shape == Shape::Push && values.is_empty() && tags.is_empty())
            .then_some(Key::Push(site.index));
        if key.is_some_and(|key| self.sequence(thread, bytes).repeat(time, key, bytes)) {
            return None;
        }
        let (kind, lane) = match (shape, values.payload) {
            (Shape::Push, _) => (proto::BEGIN, None),
            (Shape::Start(_), _) => (proto::BEGIN, Some(self.lane(thread.pid, site, time, bytes))),
            (Shape::Counter, Some(value)) => {
                self.sample(entry, value, bytes);
                return None;
            }
            _ => (proto::INSTANT, None),
        };
        let ends_flow = source.map_or(0, |(_, lane)| self.begin_flow(lane, thread, time, bytes));
        let sequence = self.sequence(thread, bytes);
        let mut event = TrackEvent {
            kind,
            ends_flow,
            track: lane.unwrap_or_default(),
            name: values.name.clone(),
            ..TrackEvent::default()
        };
        event.category_iid =
            site.domain.map_or(0, |domain| sequence.intern(Table::Category, domain));
        let args = args::of_event(site, values)
            .filter(|(name, _)| *name != "domain")
            .chain(args::of_tags(tags));
        event.annotations.extend(args.map(|arg| sequence.annotate(arg)));
        match event.name {
            Some(_) => {
                event.annotations.push(sequence.annotate((TEMPLATE, Arg::Constant(site.name))))
            }
            None => event.name_iid = sequence.intern(Table::Name, site.name),
        }
        match shape {
            Shape::Note => sequence.write_note(time, event, bytes),
            _ => sequence.write(time, event, key, bytes),
        }
        lane
    }

    fn end(&mut self, end: &End<'_>, out: &mut Output) {
        let End { written, thread, time, recorded, tags } = *end;
        written
            .link
            .inspect(|&lane| self.lanes.put_back(thread.pid, written.site.index, time, lane));
        let sequence = self.sequence(thread, &mut out.batch);
        let key =
            (written.link.is_none() && recorded.is_empty() && tags.is_empty()).then_some(Key::Pop);
        if key.is_some_and(|key| sequence.repeat(time, key, &mut out.batch)) {
            return;
        }
        let mut event = TrackEvent {
            kind: proto::END,
            track: written.link.unwrap_or_default(),
            ..TrackEvent::default()
        };
        event.annotations.extend(
            args::of_fields(recorded).chain(args::of_tags(tags)).map(|arg| sequence.annotate(arg)),
        );
        sequence.write(time, event, key, &mut out.batch);
    }

    fn arrow(&mut self, end: Arrow, future: Id, thread: ThreadKey, time: Time, out: &mut Output) {
        let phase = if end == Arrow::Tail { b's' } else { b'f' }.into();
        let id = arrow_id(thread.pid, future);
        let flow = Some(Box::new(proto::LegacyEvent { phase, id, binds_to_enclosing: true }));
        let event = TrackEvent { flow, ..TrackEvent::default() };
        self.sequence(thread, &mut out.batch).write(time, event, None, &mut out.batch);
    }

    fn launch(&mut self, entry: &Entry<'_>, arrow: u64, out: &mut Output) {
        let sequence = self.sequence(entry.thread, &mut out.batch);
        let event = TrackEvent { begins_flow: arrow, ..named(proto::INSTANT, entry, sequence) };
        sequence.write(entry.time, event, None, &mut out.batch);
    }

    fn work(
        &mut self,
        entry: &Entry<'_>,
        nanos: u64,
        track: Track,
        arrow: Option<u64>,
        out: &mut Output,
    ) {
        let Track { number, name } = track;
        let track = uuid(entry.thread.pid, ("stream", number));
        if name.is_some() {
            let parent = process_track(entry.thread.pid);
            describe(
                TrackDescriptor { uuid: track, parent, name, ..TrackDescriptor::default() },
                None,
                &mut out.batch,
            );
        }
        let sequence = self.sequence(entry.thread, &mut out.batch);
        let ends_flow = arrow.unwrap_or_default();
        let begin = TrackEvent { track, ends_flow, ..named(proto::BEGIN, entry, sequence) };
        sequence.write(entry.time, begin, None, &mut out.batch);
        let end = TrackEvent { track, kind: proto::END, ..TrackEvent::default() };
        sequence.write(entry.time.saturating_add(nanos), end, None, &mut out.batch);
    }

    /// Describes the process again, with no more than its id, its state and the time.
    fn state(&mut self, pid: u32, state: State, time: Time, out: &mut Output) {
        let (process, description) =
            (Some(ProcessDescriptor { pid, name: String::new() }), Some(state.to_string()));
        let track = TrackDescriptor {
            uuid: process_track(pid),
            process,
            description,
            ..TrackDescriptor::default()
        };
        describe(track, Some(time), &mut out.batch);
    }
}
