//! One consumer of the program's events.

use crate::os;
use range_collector::clock;
use range_report::event::{Event, EventKind, LIMIT, Sink, State, ThreadKey, Time};
use range_report::tables::Overview;
use range_report::{Analysis, Printable};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{io, process};

/// A trace file.
pub trait SessionFile: Sink + Send {
    /// Writes out the events so far. Returns `true` if the file has stopped at its size limit.
    fn flush(&mut self) -> bool;

    /// Whether a write has failed. [`close`](Self::close) gives the error.
    #[cfg(feature = "files")]
    fn has_failed(&self) -> bool;

    /// A whole trace of the newest events, if the file keeps only those.
    #[cfg(feature = "files")]
    #[cfg_attr(not(any(unix, windows)), allow(dead_code))]
    fn newest(&mut self) -> Option<Vec<u8>>;

    fn close(self: Box<Self>) -> io::Result<()>;
}

pub struct Session {
    pub id: u64,
    pub analysis: Option<Analysis>,
    pub file: Option<Box<dyn SessionFile>>,
    /// Whether its summary goes to stderr when the process ends.
    pub prints_report: bool,
    /// When it began, by the collector's clock.
    began: Time,
    /// Is added to each time. It is the system's clock less the collector's, as they were when the
    /// session began. The two differ if the system's clock has been set during an earlier session
    /// that still goes on.
    offset: u64,
}

impl Session {
    pub fn new(
        analysis: Option<Analysis>,
        file: Option<Box<dyn SessionFile>>,
        began: Time,
    ) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (id, offset) = (COUNT.fetch_add(1, Relaxed), clock::wall_time().wrapping_sub(began));
        Self { id, analysis, file, prints_report: false, began, offset }
    }

    #[inline]
    fn own_time(&self, time: Time) -> Time {
        time.max(self.began).wrapping_add(self.offset)
    }

    /// Sends an event of the whole process.
    pub fn send(&mut self, kind: EventKind<'_>, time: Time) {
        self.event(&Event::new(kind, ThreadKey::of_process(process::id()), time));
    }

    /// Writes out the file, which has had every event up to `time`.
    pub fn flush(&mut self, time: Time) {
        self.send(EventKind::State(State::Alive), time);
        if self.file.as_mut().is_some_and(|file| file.flush()) {
            let process = ThreadKey::of_process(process::id());
            let mark = Event::new(EventKind::Mark(&LIMIT), process, self.own_time(time));
            self.analysis.iter_mut().for_each(|analysis| analysis.event(&mark));
        }
    }

    /// Forgets the totals.
    pub fn reset(&mut self, time: Time) {
        let time = self.own_time(time);
        self.analysis.iter_mut().for_each(|analysis| analysis.reset(time));
    }

    /// A copy with no file, which can be finished while this session goes on.
    pub fn without_file(&self) -> Self {
        Self { analysis: self.analysis.clone(), file: None, ..*self }
    }

    /// Ends the open ranges, completes the file, and gives the totals.
    pub fn finish(mut self, time: Time) -> io::Result<Analysis> {
        self.flush(time);
        self.send(EventKind::State(State::Finished), time);
        self.file.map_or(Ok(()), SessionFile::close)?;
        Ok(self.analysis.unwrap_or_default())
    }
}

impl Sink for Session {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        let event = &Event { time: self.own_time(event.time), ..*event };
        if let Some(analysis) = &mut self.analysis {
            analysis.event(event);
        }
        if let Some(file) = &mut self.file {
            file.event(event);
        }
    }
}

/// All the sessions of the process.
#[derive(Default)]
pub struct Sessions {
    pub open: Vec<Session>,
    /// The results of the sessions that were finished for their owners as the process ends, with their ids.
    pub closed: Vec<(u64, io::Result<Analysis>)>,
}

impl Sessions {
    /// Completes every file, and then prints the report that was asked for.
    pub fn close(&mut self, time: Time) {
        for session in self.open.extract_if(.., |session| session.file.is_some()) {
            self.closed
                .push((session.id, session.finish(time).inspect_err(|error| os::warn(error))));
        }
        for session in self.open.extract_if(.., |session| session.prints_report) {
            let summary = session.finish(time).unwrap_or_default().summary();
            let title =
                format!("range-trace: {} (pid {})", Printable(&os::program_name()), process::id());
            let has_colour = range_sys::os::wants_colour(&io::stderr());
            os::print_error(&match summary.rows() {
                [] => format!("{title}: {summary}\n"),
                _ => format!("\n{title}\n\n{}\n", Overview { summary: &summary, has_colour }),
            });
        }
    }
}

impl Sink for Sessions {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.open.iter_mut().for_each(|session| session.event(event));
    }
}
