//! Writes a track for each process, thread and counter, and the events on them.

use super::lanes::Lanes;
use super::sequence::{Key, Sequence, Table};
use crate::about::About;
use crate::args::{self, Arg, TEMPLATE};
use crate::json_text;
use crate::proto::{
    self, Packet, ProcessDescriptor, ThreadDescriptor, TrackDescriptor, TrackEvent,
};
use crate::write::encoder::{self, Arrow, Buffer, End, Entry, Sample, Shape, arrow_id};
use range_backend::Payload;
use range_report::event::{Id, Site, ThreadKey, Time};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// With more sequences than this, all are forgotten, and the threads that go on begin new ones. The
/// same limit holds for the tracks of counters.
pub const MAX_SEQUENCES: usize = 4096;

#[derive(Default)]
pub struct Encoder {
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
    /// In the header of a part, the lanes on which the part ends the ranges that the header begins.
    given_lanes: FxHashMap<(u32, Id), u64>,
}

/// The id of a track, from what the track is for. The ids of two processes differ, even across
/// files.
fn uuid(pid: u32, purpose: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((pid, purpose))
}

fn process_track(pid: u32) -> u64 {
    uuid(pid, "process")
}

/// Unlike a hash, this id can be turned back into its thread, so a reader needs no table of
/// threads.
fn thread_track(key: ThreadKey) -> u64 {
    key.number << 33 | 1 << 32 | u64::from(key.pid)
}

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

/// Describes a track that belongs to a process, and to none of its threads.
fn describe_lane(uuid: u64, pid: u32, name: String, bytes: &mut Vec<u8>) {
    let (parent, name) = (process_track(pid), Some(name));
    describe(TrackDescriptor { uuid, parent, name, ..Default::default() }, None, bytes);
}

impl Encoder {
    #[inline]
    fn sequence(&mut self, thread: ThreadKey, bytes: &mut Vec<u8>) -> &mut Sequence {
        if self.sequences.len() > MAX_SEQUENCES {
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

    fn lane(&mut self, pid: u32, id: Id, site: &Site, time: Time, bytes: &mut Vec<u8>) -> u64 {
        self.lanes.take(pid, site.index, time).unwrap_or_else(|| {
            self.last_lane += 1;
            let uuid =
                self.given_lanes.remove(&(pid, id)).unwrap_or(uuid(pid, ("lane", self.last_lane)));
            describe_lane(uuid, pid, site.name.into(), bytes);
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
            double_counter_value: counter_value.is_none().then(|| value.to_f64()),
            ..TrackEvent::default()
        };
        sequence.write(time, event, None, bytes);
    }

    fn counter(&mut self, pid: u32, name: &str, site: &Site, bytes: &mut Vec<u8>) -> u64 {
        let (uuid, parent) = (uuid(pid, (name, site.domain)), process_track(pid));
        if self.counters.len() > MAX_SEQUENCES {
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

impl encoder::Encoder for Encoder {
    fn process(&mut self, about: &About, began: Time, out: &mut Buffer) {
        let uuid = process_track(about.os_pid);
        if self.origin.is_none() {
            self.origin = Some(began);
            // This sequence has the descriptions of the tracks. It tells Perfetto which clock to use.
            Sequence::begin(1, uuid, began, &mut out.bytes);
        }
        let process = Some(ProcessDescriptor { pid: about.os_pid, name: about.name.clone() });
        let description = Some(json_text::to_string(about));
        let track = TrackDescriptor { uuid, process, description, ..TrackDescriptor::default() };
        describe(track, Some(began), &mut out.bytes);
    }

    fn thread(&mut self, key: ThreadKey, os_id: Option<u64>, name: Option<&str>, out: &mut Buffer) {
        let (tid, name) = (os_id.unwrap_or(key.number), name.map(String::from));
        let (uuid, thread) =
            (thread_track(key), Some(ThreadDescriptor { pid: key.pid, tid, name }));
        describe(TrackDescriptor { uuid, thread, ..Default::default() }, None, &mut out.bytes);
    }

    fn entry(&mut self, entry: &Entry<'_>, out: &mut Buffer) -> Option<u64> {
        let Entry { shape, site, thread, time, values, tags, arrow_from } = *entry;
        let bytes = &mut out.bytes;
        let key = (shape == Shape::Push && values.is_empty() && tags.is_empty())
            .then_some(Key::Push(site.index));
        if key.is_some_and(|key| self.sequence(thread, bytes).repeat(time, key, bytes)) {
            return None;
        }
        let mut event = TrackEvent { name: values.name.clone(), ..TrackEvent::default() };
        (event.kind, event.track) = match (shape, values.payload) {
            (Shape::Push, _) => (proto::BEGIN, 0),
            (Shape::Start(id), _) => (proto::BEGIN, self.lane(thread.pid, id, site, time, bytes)),
            (Shape::Work(_, track, _), _) => {
                let uuid = uuid(thread.pid, ("stream", track.number));
                track
                    .new_name()
                    .into_iter()
                    .for_each(|name| describe_lane(uuid, thread.pid, name, bytes));
                (proto::BEGIN, uuid)
            }
            (Shape::Counter, Some(value)) => {
                self.sample(entry, value, bytes);
                return None;
            }
            _ => (proto::INSTANT, 0),
        };
        match (shape, arrow_from) {
            (Shape::Launch(arrow), _) => event.begins_flow = arrow,
            (Shape::Work(.., Some(arrow)), _) => event.ends_flow = arrow,
            (_, Some((_, lane))) => event.ends_flow = self.begin_flow(lane, thread, time, bytes),
            _ => {}
        }
        let (track, sequence) = (event.track, self.sequence(thread, bytes));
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
        if let Shape::Work(nanos, ..) = shape {
            let end = TrackEvent { track, kind: proto::END, ..TrackEvent::default() };
            sequence.write(time.saturating_add(nanos), end, None, bytes);
        }
        (track != 0).then_some(track)
    }

    fn end(&mut self, end: &End<'_>, out: &mut Buffer) {
        let End { slice, thread, time, recorded, tags } = *end;
        slice.link.inspect(|&lane| self.lanes.put_back(thread.pid, slice.site.index, time, lane));
        let sequence = self.sequence(thread, &mut out.bytes);
        let key =
            (slice.link.is_none() && recorded.is_empty() && tags.is_empty()).then_some(Key::Pop);
        if key.is_some_and(|key| sequence.repeat(time, key, &mut out.bytes)) {
            return;
        }
        let mut event = TrackEvent {
            kind: proto::END,
            track: slice.link.unwrap_or_default(),
            ..TrackEvent::default()
        };
        event.annotations.extend(
            args::of_fields(recorded).chain(args::of_tags(tags)).map(|arg| sequence.annotate(arg)),
        );
        sequence.write(time, event, key, &mut out.bytes);
    }

    fn arrow(&mut self, end: Arrow, future: Id, thread: ThreadKey, time: Time, out: &mut Buffer) {
        let phase = if end == Arrow::Tail { b's' } else { b'f' }.into();
        let id = arrow_id(thread.pid, future);
        let flow = Some(Box::new(proto::LegacyEvent { phase, id, binds_to_enclosing: true }));
        let event = TrackEvent { flow, ..TrackEvent::default() };
        self.sequence(thread, &mut out.bytes).write(time, event, None, &mut out.bytes);
    }

    fn cpu_sample(&mut self, sample: &Sample, out: &mut Buffer) {
        self.sequence(sample.thread, &mut out.bytes).write_sample(sample, &mut out.bytes);
    }

    fn cut(&mut self, given_lanes: FxHashMap<(u32, Id), u64>) -> Box<dyn encoder::Encoder> {
        (self.sequences, self.lanes, self.counters) = Default::default();
        Box::new(Self { given_lanes, ..Self::default() })
    }

    /// Describes the process again, with no more than its id, its state and the time.
    fn state(&mut self, pid: u32, name: &str, time: Time, out: &mut Buffer) {
        let process = Some(ProcessDescriptor { pid, name: String::new() });
        let (uuid, description) = (process_track(pid), Some(name.into()));
        let track = TrackDescriptor { uuid, process, description, ..TrackDescriptor::default() };
        describe(track, Some(time), &mut out.bytes);
    }
}
