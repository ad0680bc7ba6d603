//! Reads our own files in Perfetto's format, a packet at a time.

use super::receiver::{Phase, Receiver, Stored, invalid};
use crate::event::{self, Process, Thread, Time};
use crate::value::Value;
use crate::write::about::About;
use crate::write::args::{MODULE, TEMPLATE};
use crate::write::perfetto::proto::{
    self, Annotation, Packet, Scalar, TrackDescriptor, TrackEvent,
};
use crate::write::perfetto::tracks::{MOST_SEQUENCES, thread_of};
use prost::Message;
use rustc_hash::FxHashMap;
use std::io::{self, BufRead, ErrorKind, Read};

/// `None` at the end of the file. A packet that is cut short is an `UnexpectedEof`.
fn next_packet(bytes: &mut impl BufRead, buffer: &mut Vec<u8>) -> io::Result<Option<Packet>> {
    let damaged = |cause: String| invalid(format!("a packet is damaged: {cause}"));
    let mut each = bytes.bytes();
    match each.next().transpose()? {
        None => return Ok(None),
        Some(proto::PACKET_KEY) => buffer.clear(),
        Some(other) => return Err(damaged(format!("it begins with the byte {other}"))),
    }
    while buffer.last().is_none_or(|byte| byte & 0x80 != 0) {
        buffer.push(each.next().ok_or(ErrorKind::UnexpectedEof)??);
    }
    let length =
        prost::decode_length_delimiter(&**buffer).map_err(|error| damaged(error.to_string()))?;
    buffer.clear();
    if bytes.take(length as u64).read_to_end(buffer)? < length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Packet::decode(&**buffer).map(Some).map_err(|error| damaged(error.to_string()))
}

fn process(track: &TrackDescriptor, time: Time) -> Option<Process> {
    let about: About = serde_json::from_str(track.description.as_ref()?).ok()?;
    Some(about.into_process(track.process.as_ref()?.pid, time))
}

/// Fails unless these are the first bytes of a file of this crate's.
pub fn first_process(mut bytes: &[u8]) -> io::Result<Process> {
    let mut next = || {
        next_packet(&mut bytes, &mut Vec::new())?.ok_or(io::Error::from(ErrorKind::UnexpectedEof))
    };
    next()?.clock_snapshot.ok_or(ErrorKind::InvalidData)?;
    Ok(next()?.track.and_then(|track| process(&track, 0)).ok_or(ErrorKind::InvalidData)?)
}

pub fn read(mut bytes: impl BufRead, zero: Time, receiver: &mut Receiver<'_>) -> io::Result<()> {
    let mut state = State::default();
    let mut buffer = Vec::new();
    while let Some(packet) = next_packet(&mut bytes, &mut buffer)? {
        state.packet(packet, zero, receiver);
    }
    Ok(())
}

#[derive(Default)]
struct State {
    sequences: FxHashMap<u32, Sequence>,
    /// Each one's name and domain.
    counters: FxHashMap<u64, (String, Option<String>)>,
    /// What to add to each time.
    shift: Option<Time>,
}

#[derive(Default)]
struct Sequence {
    track: u64,
    last: Time,
    /// The writer numbers the text of all tables together.
    texts: FxHashMap<u64, String>,
}

impl State {
    fn packet(&mut self, packet: Packet, zero: Time, receiver: &mut Receiver<'_>) {
        // The writer has forgotten all but the latest, and numbers them in order.
        if self.sequences.len() > 2 * MOST_SEQUENCES {
            let newest = self.sequences.keys().copied().max().unwrap_or_default();
            self.sequences
                .retain(|&id, _| newest.saturating_sub(id) as usize <= MOST_SEQUENCES + 1);
        }
        let sequence = self.sequences.entry(packet.sequence).or_default();
        if let (Some(defaults), Some(snapshot)) = (packet.defaults, packet.clock_snapshot) {
            sequence.track = defaults.event.map_or(0, |event| event.track);
            sequence.last = snapshot.clocks.first().map_or(0, |clock| clock.timestamp);
        }
        if let Some(new) = packet.interned {
            let all = [new.categories, new.names, new.annotation_names, new.annotation_texts];
            sequence.texts.extend(all.into_iter().flatten().map(|entry| (entry.iid, entry.text)));
        }
        let mut time = packet.timestamp.unwrap_or_default();
        if packet.clock != proto::REALTIME {
            sequence.last = sequence.last.saturating_add(time);
            time = sequence.last;
        }
        if let Some(first) = packet
            .track
            .as_ref()
            .filter(|_| self.shift.is_none())
            .and_then(|track| process(track, 0))
        {
            self.shift = Some(if first.has_wall_clock { 0 } else { zero });
        }
        let time = time.saturating_add(self.shift.unwrap_or_default());
        if let Some(track) = packet.track {
            self.track(*track, time, receiver);
        }
        let sequence = &self.sequences[&packet.sequence];
        if let Some(event) = packet.event.filter(|event| !is_only_arrow(event)) {
            self.event(sequence, &event, false, time, receiver);
        }
        if let Some(note) = packet.note {
            self.event(sequence, &note, true, time, receiver);
        }
    }

    fn track(&mut self, track: TrackDescriptor, time: Time, receiver: &mut Receiver<'_>) {
        if let Some(process) = process(&track, time) {
            receiver.process(process, true);
        } else if let Some(process) = track.process {
            let state = track.description.as_deref().and_then(event::State::named);
            state.inspect(|&state| receiver.state(process.pid, state, time));
        } else if let Some(thread) = track.thread {
            receiver.thread(Thread {
                key: thread_of(track.uuid),
                os_id: Some(thread.tid),
                name: thread.name,
            });
        } else if track.counter.is_some() {
            if self.counters.len() > MOST_SEQUENCES {
                self.counters.clear();
            }
            self.counters.insert(track.uuid, (track.name.unwrap_or_default(), track.description));
        }
    }

    fn event(
        &self,
        sequence: &Sequence,
        event: &TrackEvent,
        is_note: bool,
        time: Time,
        receiver: &mut Receiver<'_>,
    ) {
        let thread = thread_of(sequence.track);
        let text = |iid| sequence.texts.get(&iid).map(String::as_str);
        let name = event.name.as_deref().or(text(event.name_iid)).unwrap_or_default();
        let mut stored = Stored { name, domain: text(event.category_iid), ..Stored::default() };
        for annotation in &event.annotations {
            match (text(annotation.name_iid).unwrap_or_default(), &annotation.value) {
                (TEMPLATE, Some(Scalar::TextIid(iid))) => stored.template = text(*iid),
                (MODULE, Some(Scalar::TextIid(iid))) => stored.module = text(*iid),
                (_, Some(Scalar::TextIid(iid))) => stored.category = text(*iid),
                (name, _) => stored.args.push((name, value(annotation))),
            }
        }
        let phase = match (event.kind, event.track, self.counters.get(&event.track)) {
            _ if is_note => Phase::Note,
            (proto::BEGIN, 0, _) => Phase::Push,
            (proto::END, 0, _) => Phase::Pop,
            (proto::BEGIN, lane, _) => Phase::Start(lane),
            (proto::END, lane, _) => Phase::End(lane),
            (proto::COUNTER, _, Some((name, domain))) => {
                let value = event
                    .counter_value
                    .map(Value::Signed)
                    .or(event.double_counter_value.map(Value::Float));
                (stored.name, stored.domain) = (name, domain.as_deref());
                stored.args.extend(value.map(|value| ("payload", value)));
                Phase::Counter
            }
            _ => Phase::Mark,
        };
        receiver.event(phase, thread, time, stored);
    }
}

/// A launch on a GPU begins a flow too, but on its own thread.
fn is_only_arrow(event: &TrackEvent) -> bool {
    event.flow.is_some() || event.begins_flow != 0 && event.track != 0
}

fn value(annotation: &Annotation) -> Value {
    match annotation.value.clone() {
        Some(Scalar::Bool(is_true)) => Value::Bool(is_true),
        Some(Scalar::Unsigned(n) | Scalar::TextIid(n)) => Value::Unsigned(n),
        Some(Scalar::Signed(n)) => Value::Signed(n),
        Some(Scalar::Float(n)) => Value::Float(n),
        Some(Scalar::Text(text)) => Value::Text(text),
        None => Value::list(&Vec::from_iter(annotation.array.iter().map(value)))
            .unwrap_or(Value::Text(String::new())),
    }
}
