//! Writes events to a trace file.
//!
//! [`slices`] observes the open ranges, and decides what the file gets: slices, instants, notes and
//! arrows. [`usage`] does that for CPU samples and allocations. [`timeline`] keeps the file within
//! its size limit. An [`encoder`], which is [`json`] or [`perfetto`], turns each of those into
//! bytes. [`kept`] is for a trace that has only its newest part.

mod encoder;
pub mod json;
mod kept;
pub mod perfetto;
mod size;
mod slices;
mod stacks;
mod streams;
mod timeline;
mod usage;
mod v8_profile;

pub use size::{Keep, Size};

use crate::format::{Format, compress};
use crate::states;
use encoder::{Buffer, Encoder};
use kept::Kept;
use range_report::event::{Event, EventKind, Sink, State, Time};
use range_report::tracker::Tracker;
use std::io::{self, Write};
use std::mem;
use timeline::Timeline;

/// Empties an output, so that the next write is at its start.
pub type Clear<W> = fn(&mut W) -> io::Result<()>;

/// The output is written to once this many bytes are waiting.
const BATCH: usize = 256 * 1024;

/// A sink that writes a trace file. The [crate documentation](crate) has an example.
///
/// Each `write_all` that the output gets is a batch of whole events, so the output is a whole trace
/// after any of them, if it is given the format's [`ending`](Format::ending).
pub struct Writer<W> {
    output: W,
    format: Format,
    tracker: Tracker<Timeline>,
    timeline: Timeline,
    /// After the first failure nothing more is written.
    status: io::Result<()>,
    batch: usize,
    /// The newest part of the trace, if only that is wanted, and how to empty the output if it can be.
    kept: Option<(Kept, Option<Clear<W>>)>,
}

impl<W: Write> Writer<W> {
    /// `limit` is the most bytes that the file may have. It stops there, with all its ranges ended.
    pub fn new(output: W, format: Format, limit: Option<u64>) -> Self {
        let encoder: Box<dyn Encoder> = match format.is_json {
            true => Box::<json::Encoder>::default(),
            false => Box::<perfetto::Encoder>::default(),
        };
        Self::of(output, format, Timeline::new(encoder, limit))
    }

    fn of(output: W, format: Format, timeline: Timeline) -> Self {
        let tracker = Tracker::default();
        Self { output, format, tracker, timeline, status: Ok(()), batch: BATCH, kept: None }
    }

    /// A writer that keeps only the newest part of the trace, in memory.
    ///
    /// With `clear`, the output gets each batch too, and is written afresh whenever it is half as long
    /// again as that part. So it has the newest events even if the process is killed. Without, it gets
    /// nothing until [`finish`](Self::finish).
    ///
    /// ```
    /// use range_formats::{Format, Writer};
    /// use range_report::event::{Event, EventKind, Process, Sink, Site, ThreadKey};
    ///
    /// let format = Format::of_path("trace.json".as_ref());
    /// let mut writer = Writer::keeping(Vec::new(), format, "10kB".parse().unwrap(), None);
    /// let mut send = |kind| writer.event(&Event::new(kind, ThreadKey::default(), 1));
    /// let (process, tick) = (Process::default(), Site::named("tick"));
    /// [EventKind::Process(&process), EventKind::push(Site::named("main"))].map(&mut send);
    /// (0..10_000).for_each(|_| send(EventKind::Mark(tick)));
    ///
    /// let text = String::from_utf8(writer.finish()?).unwrap();
    /// assert!(text.len() <= 10_000 && text.contains(r#""name":"main""#));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn keeping(output: W, format: Format, keep: Keep, clear: Option<Clear<W>>) -> Self {
        let kept = Kept::new(keep);
        let batch = BATCH.min(kept.batch());
        Self { batch, kept: Some((kept, clear)), ..Self::new(output, format, None) }
    }

    /// A writer that keeps to this [`Size`], which has an example. [`keeping`](Self::keeping) explains `clear`.
    pub fn of_size(output: W, format: Format, size: Size, clear: Option<Clear<W>>) -> Self {
        match size.keep {
            Some(keep) => Self::keeping(output, format, keep, clear),
            None => Self::new(output, format, size.limit),
        }
    }

    /// Writes out the events so far.
    pub fn flush(&mut self) {
        self.timeline.write_named_samples();
        if self.has_reached_limit() {
            let processes = self.tracker.processes_mut().iter_mut();
            processes.for_each(|open| slices::end_all(open, &mut self.timeline));
        }
        let (now, buffer) = (self.latest(), &mut self.timeline.buffer);
        if self.format.is_compressed && !buffer.bytes.is_empty() {
            buffer.bytes = compress(&buffer.bytes);
        }
        let is_wanted_now = self.kept.as_ref().is_none_or(|(_, clear)| clear.is_some());
        if self.status.is_ok() && is_wanted_now && !buffer.bytes.is_empty() {
            self.status = self.output.write_all(&buffer.bytes);
        }
        buffer.written += buffer.bytes.len() as u64;
        self.kept.iter_mut().for_each(|(kept, _)| kept.add(&buffer.bytes, now));
        buffer.bytes.clear();

        let Some((kept, _)) = &self.kept else { return };
        let is_too_long = is_wanted_now && buffer.written > kept.length() + kept.length() / 2;
        if kept.is_cut_due(now) {
            self.cut(now);
        }
        if is_too_long {
            self.write_afresh();
        }
    }

    /// The time of the latest event.
    fn latest(&self) -> Time {
        // Only a writer that keeps a part needs it, and only that one forgets the processes that have ended.
        let kept = if self.kept.is_some() { self.tracker.processes() } else { &[] };
        kept.iter().map(|open| open.latest).max().unwrap_or_default()
    }

    /// Begins a new part of what is kept.
    fn cut(&mut self, now: Time) {
        self.tracker.forget_ended(|_, _| false);
        if self.tracker.processes().is_empty() {
            return;
        }
        let timeline = self.timeline.cut(self.tracker.processes_mut());
        let mut header = Writer::of(Vec::new(), self.format, timeline);
        self.tracker.replay(now, &mut header);
        header.flush();
        self.kept.iter_mut().for_each(|(kept, _)| kept.cut(mem::take(&mut header.output), now));
    }

    /// Makes the output hold just what is kept.
    fn write_afresh(&mut self) {
        let Some((kept, clear)) = self.kept.as_ref().filter(|_| self.status.is_ok()) else {
            return;
        };
        let cleared = clear.map_or(Ok(()), |clear| clear(&mut self.output));
        self.status =
            cleared.and_then(|()| kept.batches().try_for_each(|own| self.output.write_all(own)));
        self.timeline.buffer.written = kept.length();
    }

    /// A whole trace with what is [kept](Self::keeping), as if its processes ended now.
    pub fn newest(&mut self) -> Option<Vec<u8>> {
        self.flush();
        let (now, name) = (self.latest(), states::name_of(State::Finished)?);
        let mut end = Buffer { bytes: Vec::new(), written: self.timeline.buffer.written };
        for open in self.tracker.processes().iter().filter(|open| !open.has_ended()) {
            self.timeline.encoder.state(open.pid, &name, now, &mut end);
        }
        let end = if self.format.is_compressed { compress(&end.bytes) } else { end.bytes };
        let (ending, (kept, _)) = (self.format.ending(), self.kept.as_ref()?);
        Some(Vec::from_iter(kept.batches().chain([&*end, &ending])).concat())
    }

    /// The output.
    pub fn get_ref(&self) -> &W {
        &self.output
    }

    /// Whether the file has stopped at its limit.
    pub fn has_reached_limit(&self) -> bool {
        self.timeline.stopped_at().is_some()
    }

    /// Whether a write has failed. [`finish`](Self::finish) gives the error.
    pub fn has_failed(&self) -> bool {
        self.status.is_err()
    }

    /// Writes out the last events, and gives the output back. It still lacks the format's ending.
    ///
    /// # Errors
    ///
    /// If any write has failed.
    pub fn finish(mut self) -> io::Result<W> {
        self.flush();
        self.write_afresh();
        self.status.map(|()| self.output)
    }
}

impl<W: Write> Sink for Writer<W> {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        let Timeline { encoder, buffer, .. } = &mut self.timeline;
        match event.kind {
            // Its process is not one of the stream's, so the tracker would drop it.
            EventKind::Foreign { json, has_time } => {
                encoder.foreign(json, has_time.then_some(event.time), buffer);
            }
            _ => self.tracker.event(event, &mut self.timeline),
        }
        if self.timeline.buffer.bytes.len() >= self.batch {
            self.flush();
        }
    }
}
