//! The packets of one thread, which share a clock, a default track, and numbers for their text.

use super::proto::{self, Annotation, Interned, InternedData, Packet, Scalar, TrackEvent};
use crate::event::Time;
use crate::value::Value;
use crate::write::args::Arg;
use prost::Message;
use rustc_hash::FxHashMap;

/// The tables of text that a sequence has.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Table {
    Category,
    Name,
    AnnotationName,
    AnnotationText,
}

/// The events that come again and again.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum Key {
    /// One with no values, at the site with this index.
    Push(usize),
    Pop,
}

pub struct Sequence {
    id: u32,
    last: Time,
    /// By the text's address and length, which are quicker to hash than the text.
    iids: FxHashMap<(Table, usize, usize), u64>,
    /// What the next packet has to define.
    new: Option<Box<InternedData>>,
    /// Encoded packets that lack only their time.
    repeated: FxHashMap<Key, Vec<u8>>,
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
        };
        table.push(Interned { iid, text: text.into() });
        iid
    }

    pub fn annotate(&mut self, (name, arg): (&'static str, Arg<'_>)) -> Annotation {
        let scalar = |value| Annotation { value: Some(value), ..Annotation::default() };
        let list = |array: Vec<_>| match &*array {
            // Perfetto would show nothing.
            [] => scalar(Scalar::Text("[]".into())),
            _ => Annotation { array, ..Annotation::default() },
        };
        // Perfetto's tables are signed.
        let unsigned = |n: u64| {
            scalar(if i64::try_from(n).is_ok() {
                Scalar::Unsigned(n)
            } else {
                Scalar::Text(n.to_string())
            })
        };
        let annotation = match arg {
            Arg::Constant(text) => {
                scalar(Scalar::TextIid(self.intern(Table::AnnotationText, text)))
            }
            Arg::Value(value) => match value.into_owned() {
                Value::Unsigned(n) => unsigned(n),
                Value::Signed(n) => scalar(Scalar::Signed(n)),
                Value::Float(n) => scalar(Scalar::Float(n)),
                Value::Bool(is_true) => scalar(Scalar::Bool(is_true)),
                Value::Text(text) => scalar(Scalar::Text(text)),
                Value::UnsignedList(all) => list(all.into_iter().map(unsigned).collect()),
                Value::SignedList(all) => {
                    list(all.into_iter().map(Scalar::Signed).map(scalar).collect())
                }
            },
        };
        Annotation { name_iid: self.intern(Table::AnnotationName, name), ..annotation }
    }

    /// Writes an event. If it has a `key`, every later one with that key is the same but for its time.
    pub fn write(&mut self, time: Time, event: TrackEvent, key: Option<Key>, bytes: &mut Vec<u8>) {
        let packet = Packet { event: Some(event), ..self.packet() };
        self.repeated.extend(key.map(|key| (key, packet.encode_to_vec())));
        self.write_packet(time, packet, bytes);
    }

    /// Writes an event that only our reader sees.
    pub fn write_note(&mut self, time: Time, event: TrackEvent, bytes: &mut Vec<u8>) {
        self.write_packet(time, Packet { note: Some(Box::new(event)), ..self.packet() }, bytes);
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
