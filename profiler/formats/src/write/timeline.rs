//! Passes slices and instants on to the encoder for as long as the file has room.
//!
//! Each slice that begins reserves the bytes for its end. So a file that stops at its limit can
//! still end every slice that it has begun.

use super::encoder::{Buffer, Encoder, End, Entry, Sample, Shape, Slice};
use super::streams::Streams;
use crate::args::Tag;
use crate::states;
use range_report::event::{Code, Fields, LIMIT, NO_VALUES, Site, State, ThreadKey, Time, Value};
use std::collections::VecDeque;

/// No event is longer than this in either format, apart from its text and its fields.
const EVENT_BYTES: u64 = 600;

/// A file has to be quiet for at least this many nanoseconds before it says that its process is alive.
const MIN_QUIET: u64 = 100_000_000;

/// A CPU sample whose code may have no name yet.
pub struct Unnamed {
    pub sample: Sample,
    pub code: &'static Code,
    /// Whether it is the first sample of this code in its process.
    pub is_first: bool,
}

pub struct Timeline {
    pub encoder: Box<dyn Encoder>,
    pub buffer: Buffer,
    pub streams: Streams,
    pub unnamed: VecDeque<Unnamed>,
    /// By each site's index, whether the file has given its place in the source.
    is_located: Vec<bool>,
    limit: Option<u64>,
    /// The bytes that are set aside for the ends of the open slices, and for the finish.
    reserved: u64,
    /// The latest time in the file.
    pub latest: Time,
    /// When the file last said that its process was alive.
    said_alive: Time,
    has_stopped: bool,
}

impl Timeline {
    pub fn new(encoder: Box<dyn Encoder>, limit: Option<u64>) -> Self {
        Self {
            encoder,
            buffer: Buffer::default(),
            streams: Streams::default(),
            unnamed: VecDeque::new(),
            is_located: Vec::new(),
            limit,
            reserved: 2 * EVENT_BYTES,
            latest: 0,
            said_alive: 0,
            has_stopped: false,
        }
    }

    /// Forgets what the file has said once and for all, so that it says that again.
    pub fn forget_definitions(&mut self) {
        self.is_located.clear();
        self.streams.forget();
    }

    /// The time at which the file stopped, if it has reached its limit.
    pub fn stopped_at(&self) -> Option<Time> {
        self.has_stopped.then_some(self.latest)
    }

    pub fn thread(&mut self, key: ThreadKey, os_id: Option<u64>, name: Option<&str>) {
        if self.has_room(key, || EVENT_BYTES + name.map_or(0, max_bytes)) {
            self.encoder.thread(key, os_id, name, &mut self.buffer);
        }
    }

    /// Begins a slice, unless the file has stopped.
    #[inline]
    pub fn begin_slice(&mut self, entry: &Entry<'_>) -> Option<Slice> {
        self.locate(entry);
        let link = self.admit(entry).then(|| self.encoder.entry(entry, &mut self.buffer))?;
        let name = entry.values.name.as_deref();
        self.reserved += max_bytes_of_end(entry.site, name);
        Some(Slice { site: entry.site, name: name.map(Box::from), began: entry.time, link })
    }

    /// Ends a slice. If the file has stopped, the slice ends there, and is tagged as still open.
    #[inline]
    pub fn end_slice(&mut self, mut end: End<'_>, is_unfinished: bool) {
        if self.has_room(end.thread, || max_bytes_of_fields(end.recorded)) {
            self.latest = self.latest.max(end.time);
        } else {
            (end.time, end.recorded) = (end.time.min(self.latest), &NO_VALUES.fields);
        }
        let mut tags = end.tags.to_vec();
        if is_unfinished || self.has_stopped {
            tags.push((Tag::StillOpen, Value::Bool(true)));
        }
        self.encoder.end(&End { tags: &tags, ..end }, &mut self.buffer);
        self.reserved -= max_bytes_of_end(end.slice.site, end.slice.name.as_deref());
    }

    /// Writes any entry that needs no end. Returns `false` if the file has stopped.
    pub fn instant(&mut self, entry: &Entry<'_>) -> bool {
        self.admit(entry).then(|| self.encoder.entry(entry, &mut self.buffer)).is_some()
    }

    /// Writes a note with the file and line of the entry's site, the first time that it is used.
    #[inline]
    pub fn locate(&mut self, entry: &Entry<'_>) {
        if self.is_located.get(entry.site.index) != Some(&true) {
            self.write_location(entry);
        }
    }

    #[cold]
    fn write_location(&mut self, entry: &Entry<'_>) {
        let Entry { site, thread, time, .. } = *entry;
        self.is_located.resize(self.is_located.len().max(site.index + 1), false);
        self.is_located[site.index] = true;
        let Some(&(file, line)) = site.source.get() else { return };
        let tags =
            &[(Tag::File, Value::Text(file.into())), (Tag::Line, Value::Unsigned(line.into()))];
        if self.has_room(thread, || 2 * EVENT_BYTES + max_bytes(file) + max_bytes_of_entry(entry)) {
            self.instant(&Entry { tags, ..Entry::new(Shape::Note, site, thread, time) });
        }
    }

    /// Writes a note whose tags may be long.
    pub fn note_with_text(&mut self, note: &Entry<'_>) {
        let of_tags = || note.tags.iter().map(|(_, value)| max_bytes_of_value(value)).sum::<u64>();
        if self.has_room(note.thread, || of_tags() + max_bytes_of_entry(note)) {
            self.instant(note);
        }
    }

    pub fn sample(&mut self, sample: &Sample) {
        // In Perfetto's format, each new frame also defines the stack that ends in it.
        let per_frame = 200 + 5 * sample.stack.len() as u64;
        let of_frames = || sample.stack.iter().map(|name| per_frame + max_bytes(name)).sum::<u64>();
        if self.has_room(sample.thread, || 3 * EVENT_BYTES + of_frames()) {
            self.encoder.cpu_sample(sample, &mut self.buffer);
        }
    }

    /// That a process is alive is written only if the file has been quiet for a while, and ever more
    /// seldom as the quiet goes on.
    pub fn state(&mut self, pid: u32, state: State, mut time: Time) {
        let length = self.buffer.file_length() + self.reserved + EVENT_BYTES;
        let has_room = !self.has_stopped && self.limit.is_none_or(|limit| length <= limit);
        let pause = MIN_QUIET.max(time.saturating_sub(self.latest) / 20);
        let is_quiet = time >= self.latest.max(self.said_alive).saturating_add(pause);
        match state {
            State::Finished => {
                self.write_named_samples();
                time = self.stopped_at().unwrap_or(time);
            }
            _ if !has_room => return,
            State::Alive if is_quiet => self.said_alive = time,
            State::Alive => return,
            _ => {}
        }
        if let Some(name) = states::name_of(state) {
            self.encoder.state(pid, &name, time, &mut self.buffer);
        }
    }

    /// Whether the file takes this entry, which the caller then has to write.
    #[inline]
    fn admit(&mut self, entry: &Entry<'_>) -> bool {
        let has_room = self.has_room(entry.thread, || max_bytes_of_entry(entry));
        if has_room {
            self.latest = self.latest.max(entry.time);
        }
        has_room
    }

    /// Whether there is room for so many bytes. The first time that there isn't, the file stops.
    #[inline]
    fn has_room(&mut self, thread: ThreadKey, bytes: impl FnOnce() -> u64) -> bool {
        let Some(limit) = self.limit else { return true };
        if !self.has_stopped && self.buffer.file_length() + self.reserved + bytes() > limit {
            self.has_stopped = true;
            let mark = Entry::new(Shape::Mark, &LIMIT, thread, self.latest);
            self.encoder.entry(&mark, &mut self.buffer);
        }
        !self.has_stopped
    }
}

/// An escape takes 6 bytes for a byte of text, and the padding to a page can double that.
fn max_bytes(text: &str) -> u64 {
    12 * text.len() as u64
}

fn max_bytes_of_end(site: &Site, name: Option<&str>) -> u64 {
    EVENT_BYTES + max_bytes(name.unwrap_or(site.name)) + site.domain.map_or(0, max_bytes)
}

fn max_bytes_of_value(value: &Value) -> u64 {
    match value {
        Value::Text(text) => max_bytes(text),
        Value::UnsignedList(all) => 50 * all.len() as u64,
        Value::SignedList(all) => 50 * all.len() as u64,
        _ => 0,
    }
}

fn max_bytes_of_fields(fields: &Fields) -> u64 {
    fields.iter().map(|(name, value)| 80 + max_bytes(name) + max_bytes_of_value(value)).sum()
}

fn max_bytes_of_entry(Entry { site, values, .. }: &Entry<'_>) -> u64 {
    let constants = [Some(site.name), site.category, site.module].into_iter().flatten();
    4 * max_bytes_of_end(site, values.name.as_deref())
        + constants.map(max_bytes).sum::<u64>()
        + max_bytes_of_fields(&values.fields)
}
