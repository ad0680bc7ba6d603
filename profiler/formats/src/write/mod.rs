//! Writes events to a trace file.
//!
//! [`slices`] observes the open ranges, and decides what the file gets: slices, instants, notes and
//! arrows. [`usage`] does that for CPU samples and allocations. [`timeline`] keeps the file within
//! its size limit. An [`encoder`], which is [`json`] or [`perfetto`], turns each of those into
//! bytes.

mod encoder;
pub mod json;
pub mod perfetto;
mod slices;
mod stacks;
mod streams;
mod timeline;
mod usage;
mod v8_profile;

use crate::format::{Format, compress};
use range_report::event::{Event, EventKind, Sink};
use range_report::tracker::Tracker;
use std::io::{self, Write};
use timeline::Timeline;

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
}

impl<W: Write> Writer<W> {
    /// `limit` is the most bytes that the file may have. It stops there, with all its ranges ended.
    pub fn new(output: W, format: Format, limit: Option<u64>) -> Self {
        let timeline = match format.is_json {
            true => Timeline::new(Box::<json::Encoder>::default(), limit),
            false => Timeline::new(Box::<perfetto::Encoder>::default(), limit),
        };
        Self { output, format, tracker: Tracker::default(), timeline, status: Ok(()) }
    }

    /// Writes out the events so far.
    pub fn flush(&mut self) {
        self.timeline.write_named_samples();
        if self.has_reached_limit() {
            let processes = self.tracker.processes_mut().iter_mut();
            processes.for_each(|open| slices::end_all(open, &mut self.timeline));
        }
        let buffer = &mut self.timeline.buffer;
        if self.status.is_ok() && !buffer.bytes.is_empty() {
            if self.format.is_compressed {
                buffer.bytes = compress(&buffer.bytes);
            }
            self.status = self.output.write_all(&buffer.bytes);
            buffer.written += buffer.bytes.len() as u64;
        }
        buffer.bytes.clear();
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
        if self.timeline.buffer.bytes.len() >= BATCH {
            self.flush();
        }
    }
}
