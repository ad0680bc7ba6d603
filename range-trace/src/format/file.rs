//! A trace file in either format, which balances even if it has to stop at a limit.

use super::args::ODD_SAMPLE;
use super::output::Output;
use super::writer::{End, State, Writer, Written};
use super::{json, perfetto};
use crate::event::{
    Event, Fields, LIMIT, NO_VALUES, Process, STILL_OPEN, Site, Step, Thread, ThreadKey, Time,
    Values,
};
use crate::os;
use crate::pairing::{Ending, Open};
use crate::value::Value;
use range_core::Payload;
use std::io;
use std::path::Path;

pub struct TraceFile {
    writer: Box<dyn Writer>,
    out: Output,
    limit: Option<u64>,
    /// The bytes that are set aside for the ends of the open ranges, and for the finish.
    reserved: u64,
    /// The latest time in the file.
    latest: Time,
    /// When it last said that its process was alive.
    said_alive: Time,
    is_cut: bool,
}

/// No event is longer than this, in either format, apart from its text and its fields.
const EVENT: u64 = 600;

/// The least time, in nanoseconds, before a quiet file says that its process is alive.
const LEAST_PAUSE: u64 = 100_000_000;

/// An escape takes 6 bytes, and padding can double that.
fn most_bytes(text: &str) -> u64 {
    12 * text.len() as u64
}

fn most_bytes_of_end(site: &Site, name: Option<&str>) -> u64 {
    EVENT + most_bytes(name.unwrap_or(site.name)) + site.domain.map_or(0, most_bytes)
}

fn most_bytes_of_fields(fields: &Fields) -> u64 {
    let of_value = |value: &Value| match value {
        Value::Text(text) => most_bytes(text),
        Value::UnsignedList(all) => 50 * all.len() as u64,
        Value::SignedList(all) => 50 * all.len() as u64,
        _ => 0,
    };
    fields.iter().map(|(name, value)| 80 + most_bytes(name) + of_value(value)).sum()
}

impl TraceFile {
    pub fn create(path: &Path, limit: Option<u64>) -> io::Result<Self> {
        let (writer, ending): (Box<dyn Writer>, &[u8]) = if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("pftrace"))
        {
            (Box::<perfetto::Writer>::default(), b"")
        } else {
            (Box::<json::Writer>::default(), b"\n]\n")
        };
        let out = Output::create(path, ending)?;
        Ok(Self {
            writer,
            out,
            limit,
            reserved: 2 * EVENT,
            latest: 0,
            said_alive: 0,
            is_cut: false,
        })
    }

    pub fn process(&mut self, process: &Process) {
        self.latest = self.latest.max(process.began);
        self.writer.process(process, &mut self.out);
    }

    pub fn thread(&mut self, thread: &Thread) {
        if self.admits(thread.key, || EVENT + thread.name.as_deref().map_or(0, most_bytes)) {
            self.writer.thread(thread, &mut self.out);
        }
    }

    /// `None` if the file has stopped.
    #[inline(never)]
    pub fn begin(&mut self, event: &Event<'_>, site: &'static Site) -> Option<Written> {
        let link = self.write(event, site)?;
        self.reserved += most_bytes_of_end(site, event.values.name.as_deref());
        Some(Written { name: event.values.name.as_deref().map(Box::from), link })
    }

    /// Writes a mark or a sample. A sample that no viewer could plot is written as a mark.
    pub fn instant(&mut self, event: &Event<'_>, site: &'static Site) {
        match (event.step, event.values.payload) {
            (Step::Sample(_), Some(Payload::Float(n))) if !n.is_finite() => {
                let (name, fields) =
                    (event.values.name.clone(), vec![(ODD_SAMPLE, Value::Float(n))]);
                let values = &Values { name, payload: None, fields };
                self.write(&Event { step: Step::Mark(site), values, ..*event }, site)
            }
            _ => self.write(event, site),
        };
    }

    #[inline]
    fn write(&mut self, event: &Event<'_>, site: &'static Site) -> Option<u64> {
        let most = || {
            let constants = most_bytes(site.name) + site.category.map_or(0, most_bytes);
            let end = most_bytes_of_end(site, event.values.name.as_deref());
            3 * end + constants + most_bytes_of_fields(&event.values.fields)
        };
        self.admits(event.thread, most).then(|| {
            self.latest = self.latest.max(event.time);
            self.out.flush_if_full();
            self.writer.event(event, site, &mut self.out)
        })
    }

    #[inline(never)]
    pub fn end<T>(&mut self, range: &Open<T>, written: &Written, Ending { thread, time }: Ending) {
        let has_room = self.admits(range.thread, || most_bytes_of_fields(&range.recorded));
        if has_room {
            self.latest = self.latest.max(time);
        }
        let Open { site, is_start_end, began, .. } = *range;
        let recorded = if has_room { &range.recorded } else { &STILL_OPEN.fields };
        let time = time.min(self.latest);
        let end = End { site, written, is_start_end, began, thread, time, recorded };
        self.out.flush_if_full();
        self.writer.end(&end, &mut self.out);
        self.reserved -= most_bytes_of_end(site, written.name.as_deref());
    }

    pub fn finish(&mut self, pid: u32, time: Time) {
        let time = self.cut().unwrap_or(time);
        self.writer.state(pid, State::Finished, time, &mut self.out);
    }

    /// Says so if the file has been quiet for a while, and ever more seldom as that goes on.
    pub fn alive(&mut self, pid: u32, time: Time) {
        let pause = LEAST_PAUSE.max(time.saturating_sub(self.latest) / 20);
        let has_room =
            self.limit.is_none_or(|limit| self.out.length() + self.reserved + EVENT <= limit);
        if time >= self.latest.max(self.said_alive) + pause && has_room && !self.is_cut {
            self.said_alive = time;
            self.writer.state(pid, State::Alive, time, &mut self.out);
        }
    }

    /// Whether there is room for so many bytes. The first time that there isn't, the file stops.
    #[inline]
    fn admits(&mut self, thread: ThreadKey, most: impl FnOnce() -> u64) -> bool {
        let Some(limit) = self.limit else { return true };
        if !self.is_cut && self.out.length() + self.reserved + most() > limit {
            self.stop(thread);
        }
        !self.is_cut
    }

    #[cold]
    fn stop(&mut self, thread: ThreadKey) {
        self.is_cut = true;
        let mark =
            Event { step: Step::Mark(*LIMIT), thread, time: self.latest, values: &NO_VALUES };
        self.writer.event(&mark, *LIMIT, &mut self.out);
        let path = self.out.path.display();
        os::warn(format_args!("{path} has reached NVTX_RANGE_TRACE_LIMIT, and stops here"));
    }

    /// The time when the file stopped, if it has. The open ranges are yet to be ended then.
    pub fn cut(&self) -> Option<Time> {
        self.is_cut.then_some(self.latest)
    }

    pub fn has_failed(&self) -> bool {
        self.out.status.is_err()
    }

    pub fn flush(&mut self) {
        self.out.flush();
    }

    pub fn close(self) -> io::Result<()> {
        self.out.close()
    }
}
