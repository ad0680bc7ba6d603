//! The packets of one thread, which share a clock, a default track, and numbers for their text.

use crate::args::Arg;
use crate::proto::{self, Annotation, Interned, InternedData, Packet, TrackEvent};
use crate::write::encoder::Sample;
use crate::write::stacks::{NewFrame, Stacks};
use prost::Message;
use range_report::event::{Time, Value};
use rustc_hash::FxHashMap;

/// The tables of text that a sequence has.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Table {
    Category,
    Name,
    AnnotationName,
    AnnotationText,
    FunctionName,
}

/// Identifies an event that comes again and again, so that its encoding is worth caching.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Key {
    /// The beginning of a range with no values, at the site with this index.
    Push(usize),
    Pop,
}

pub struct Sequence {
    id: u32,
    last: Time,
    /// By the text's address and length, which are quicker to hash than the text.
    iids: FxHashMap<(Table, usize, usize), u64>,
    /// The text that the next packet has to define.
    new: Option<Box<InternedData>>,
    /// Encoded packets that lack only their time.
    repeated: FxHashMap<Key, Vec<u8>>,
    stacks: Stacks,
}

impl Sequence {
    /// Its clock begins at `time`, and its events are on `track` unless they say otherwise.
    pub fn begin(id: u32, track: u64, time: Time, bytes: &mut Vec<u8>) -> Self {
        let clock =
            |id| proto::Clock { id, timestamp: time, is_incremental: id == proto::INCREMENTAL };
        let clocks = vec![clock(proto::REALTIME), clock(proto::INCREMENTAL)];
        let event = Some(proto::EventDefaults { track });
        let packet = Packet {
            sequence: id,
            flags: proto::BEGINS_SEQUENCE,
            clock_snapshot: Some(Box::new(proto::ClockSnapshot {
                clocks,
                primary: proto::REALTIME,
            })),
            defaults: Some(Box::new(proto::PacketDefaults { event, clock: proto::INCREMENTAL })),
            ..Packet::default()
        };
        packet.write(bytes);
        Self {
            id,
            last: time,
            iids: FxHashMap::default(),
            new: None,
            repeated: FxHashMap::default(),
            stacks: Stacks::default(),
        }
    }

    #[inline]
    pub fn intern(&mut self, table: Table, text: &'static str) -> u64 {
        let key = (table, text.as_ptr().addr(), text.len());
        if let Some(&iid) = self.iids.get(&key) {
            return iid;
        }
        let (iid, new) = (self.iids.len() as u64 + 1, self.new.get_or_insert_default());
        self.iids.insert(key, iid);
        let table = match table {
            Table::Category => &mut new.categories,
            Table::Name => &mut new.names,
            Table::AnnotationName => &mut new.annotation_names,
            Table::AnnotationText => &mut new.annotation_texts,
            Table::FunctionName => &mut new.function_names,
        };
        table.push(Interned { iid, text: text.into() });
        iid
    }

    pub fn annotate(&mut self, (name, arg): (&'static str, Arg<'_>)) -> Annotation {
        let annotation = match arg {
            Arg::Constant(text) => {
                let text_iid = Some(self.intern(Table::AnnotationText, text));
                Annotation { text_iid, ..Annotation::default() }
            }
            Arg::Value(value) => annotation_of(value.into_owned()),
        };
        Annotation { name_iid: self.intern(Table::AnnotationName, name), ..annotation }
    }

    /// Writes an event. If it has a `key`, every later event with that key must be the same but for
    /// its time.
    pub fn write(&mut self, time: Time, event: TrackEvent, key: Option<Key>, bytes: &mut Vec<u8>) {
        let packet = Packet { event: Some(event), ..self.packet() };
        self.repeated.extend(key.map(|key| (key, packet.encode_to_vec())));
        self.write_packet(time, packet, bytes);
    }

    /// Writes an event that only our reader sees.
    pub fn write_note(&mut self, time: Time, event: TrackEvent, bytes: &mut Vec<u8>) {
        self.write_packet(time, Packet { note: Some(Box::new(event)), ..self.packet() }, bytes);
    }

    pub fn write_sample(&mut self, sample: &Sample, bytes: &mut Vec<u8>) {
        // Each frame has to be in some mapping, so they all share a nameless one.
        const MAPPING: u64 = 1;
        let (ids, frames) = self.stacks.add(&sample.stack);
        let first_new = ids.len() - frames.len();
        for (depth, NewFrame { id: iid, name, .. }) in (first_new..).zip(frames) {
            let function_name_iid = self.intern(Table::FunctionName, name);
            let new = self.new.get_or_insert_default();
            new.mappings.extend((iid == 1).then_some(proto::Mapping { iid: MAPPING }));
            new.frames.push(proto::Frame { iid, function_name_iid, mapping_iid: MAPPING });
            new.callstacks.push(proto::Callstack { iid, frame_iids: ids[..=depth].into() });
        }
        let (pid, callstack_iid) = (sample.thread.pid, ids.last().copied().unwrap_or_default());
        let shown = Some(Box::new(proto::PerfSample { pid, tid: sample.os_thread, callstack_iid }));
        self.write_packet(sample.time, Packet { sample: shown, ..self.packet() }, bytes);
    }

    fn packet(&self) -> Packet {
        Packet { sequence: self.id, flags: proto::NEEDS_SEQUENCE, ..Packet::default() }
    }

    fn write_packet(&mut self, time: Time, mut packet: Packet, bytes: &mut Vec<u8>) {
        // The incremental clock can't go back.
        packet.timestamp = Some(time.checked_sub(self.last).unwrap_or(time));
        packet.clock = if time < self.last { proto::REALTIME } else { 0 };
        packet.interned = self.new.take();
        self.last = self.last.max(time);
        packet.write(bytes);
    }

    /// Writes the event that had this key again, in a fifth of the time. Returns `false` if it can't.
    #[inline]
    pub fn repeat(&mut self, time: Time, key: Key, bytes: &mut Vec<u8>) -> bool {
        let (Some(rest), Some(step)) = (self.repeated.get(&key), time.checked_sub(self.last))
        else {
            return false;
        };
        Packet::write_with_timestamp(rest, step, bytes);
        self.last = time;
        true
    }
}

fn annotation_of(value: Value) -> Annotation {
    let mut annotation = Annotation::default();
    match value {
        // Perfetto's tables are signed, so a greater number has to be text.
        Value::Unsigned(n) if i64::try_from(n).is_ok() => annotation.unsigned = Some(n),
        Value::Signed(n) => annotation.signed = Some(n),
        Value::Float(n) => annotation.float = Some(n),
        Value::Bool(is_true) => annotation.boolean = Some(is_true),
        Value::Text(text) => annotation.text = Some(text),
        // Perfetto would show nothing for an empty list, so that is text too.
        Value::UnsignedList(all) if !all.is_empty() => {
            annotation.array.extend(all.into_iter().map(Value::Unsigned).map(annotation_of));
        }
        Value::SignedList(all) if !all.is_empty() => {
            annotation.array.extend(all.into_iter().map(Value::Signed).map(annotation_of));
        }
        other => annotation.text = Some(other.to_string()),
    }
    annotation
}
