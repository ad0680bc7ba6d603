//! Reads our own files in Perfetto's format, a packet at a time.

use super::decoder::Decoder;
use super::faults::invalid;
use super::record::{Phase, Record, list_of};
use crate::about::About;
use crate::args::{MODULE, TEMPLATE};
use crate::proto::{self, Annotation, Packet, TrackDescriptor, TrackEvent};
use crate::states;
use crate::write::perfetto::tracks::{MAX_SEQUENCES, thread_of};
use prost::Message;
use range_report::event::{Time, Value};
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

/// The id and the description of the process that a track begins, if it begins one.
fn process_of(track: &TrackDescriptor) -> Option<(u32, About)> {
    Some((track.process.as_ref()?.pid, serde_json::from_str(track.description.as_ref()?).ok()?))
}

/// Fails unless these are the first bytes of a file of ours.
pub fn first_process(mut bytes: &[u8]) -> io::Result<About> {
    let mut next = || {
        next_packet(&mut bytes, &mut Vec::new())?.ok_or(io::Error::from(ErrorKind::UnexpectedEof))
    };
    next()?.clock_snapshot.ok_or(ErrorKind::InvalidData)?;
    Ok(next()?.track.and_then(|track| process_of(&track)).ok_or(ErrorKind::InvalidData)?.1)
}

pub fn read(mut bytes: impl BufRead, zero: Time, decoder: &mut Decoder<'_>) -> io::Result<()> {
    let mut tracks = Tracks::default();
    let mut buffer = Vec::new();
    while let Some(packet) = next_packet(&mut bytes, &mut buffer)? {
        tracks.packet(packet, zero, decoder);
    }
    Ok(())
}

#[derive(Default)]
struct Tracks {
    sequences: FxHashMap<u32, Sequence>,
    /// The name and the domain of each counter's track.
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

impl Tracks {
    fn packet(&mut self, packet: Packet, zero: Time, decoder: &mut Decoder<'_>) {
        // The writer numbers sequences in order, and has itself forgotten all but the latest.
        if self.sequences.len() > 2 * MAX_SEQUENCES {
            let newest = self.sequences.keys().copied().max().unwrap_or_default();
            self.sequences.retain(|&id, _| newest.saturating_sub(id) as usize <= MAX_SEQUENCES + 1);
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
        let first_track = packet.track.as_deref().filter(|_| self.shift.is_none());
        if let Some((_, about)) = first_track.and_then(process_of) {
            self.shift = Some(if about.began().is_some() { 0 } else { zero });
        }
        let time = time.saturating_add(self.shift.unwrap_or_default());
        if let Some(track) = packet.track {
            self.track(*track, time, decoder);
        }
        let sequence = &self.sequences[&packet.sequence];
        if let Some(event) = packet.event.filter(|event| !is_only_arrow(event)) {
            self.event(sequence, &event, false, time, decoder);
        }
        if let Some(note) = packet.note {
            self.event(sequence, &note, true, time, decoder);
        }
    }

    fn track(&mut self, track: TrackDescriptor, time: Time, decoder: &mut Decoder<'_>) {
        if let Some((pid, about)) = process_of(&track) {
            let began = about.began().unwrap_or(time);
            decoder.process(pid, about, began, true);
        } else if let Some(process) = track.process {
            let state = track.description.as_deref().and_then(states::named);
            state.inspect(|&state| decoder.state(process.pid, state, time));
        } else if let Some(thread) = track.thread {
            decoder.thread(thread_of(track.uuid), Some(thread.tid), thread.name.as_deref());
        } else if track.counter.is_some() {
            if self.counters.len() > MAX_SEQUENCES {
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
        decoder: &mut Decoder<'_>,
    ) {
        let text = |iid| sequence.texts.get(&iid).map(String::as_str);
        let mut record = Record::new(Phase::Mark, thread_of(sequence.track), time);
        record.site.name = event.name.as_deref().or(text(event.name_iid)).unwrap_or_default();
        record.site.domain = text(event.category_iid);
        // Only the constants of a site are interned.
        for annotation in &event.annotations {
            match (text(annotation.name_iid).unwrap_or_default(), annotation.text_iid) {
                (TEMPLATE, Some(iid)) => record.template = text(iid),
                (MODULE, Some(iid)) => record.site.module = text(iid),
                (_, Some(iid)) => record.site.category = text(iid),
                (name, None) => record.args.push((name, value(annotation))),
            }
        }
        record.phase = match (event.kind, event.track, self.counters.get(&event.track)) {
            _ if is_note => Phase::Note,
            (proto::BEGIN, 0, _) => Phase::Push,
            (proto::END, 0, _) => Phase::Pop,
            (proto::BEGIN, lane, _) => Phase::Start(lane),
            (proto::END, lane, _) => Phase::End(lane),
            (proto::COUNTER, _, Some((name, domain))) => {
                let float = event.double_counter_value.map(Value::Float);
                let value = event.counter_value.map(Value::Signed).or(float);
                (record.site.name, record.site.domain) = (name, domain.as_deref());
                record.args.extend(value.map(|value| ("payload", value)));
                Phase::Counter
            }
            _ => Phase::Mark,
        };
        decoder.record(record);
    }
}

/// Whether the event is there only to anchor an arrow. A launch on a GPU begins a flow too, but it
/// is on its thread's track.
fn is_only_arrow(event: &TrackEvent) -> bool {
    event.flow.is_some() || event.begins_flow != 0 && event.track != 0
}

fn value(annotation: &Annotation) -> Value {
    match *annotation {
        Annotation { boolean: Some(is_true), .. } => Value::Bool(is_true),
        Annotation { unsigned: Some(n), .. } => Value::Unsigned(n),
        Annotation { signed: Some(n), .. } => Value::Signed(n),
        Annotation { float: Some(n), .. } => Value::Float(n),
        Annotation { text: Some(ref text), .. } => Value::Text(text.clone()),
        _ => list_of(annotation.array.iter().map(value)).unwrap_or(Value::Text(String::new())),
    }
}
