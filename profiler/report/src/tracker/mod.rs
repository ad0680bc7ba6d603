//! Keeps track of the open ranges in a stream of events.
//!
//! A [`Tracker`] matches each end with its beginning, finds each range's parent, and matches work
//! on a GPU with its launch. It tells an [`Observer`], and stores what that observer wants to
//! remember of each process, thread, range and launch. The analysis and the writers are observers.
//! Counted calls, marks and states are not tracked, and go to [`Observer::other`].
//!
//! An observer sees a well-formed stream, whatever the tracker is given:
//!
//! - Every range that begins also ends, at the latest when its process does.
//! - The end of a range that began before the stream did is dropped.
//! - A *task*, which is a start/end range or a future, begins before it ends, even if the clock of
//!   the thread that ended it was behind.
//!
//! ```
//! use range_report::event::{Event, EventKind, Process, Site, State, ThreadKey, Time};
//! use range_report::tracker::{Observer, OpenRanges, Range, Tracker};
//!
//! struct Durations(Vec<u64>);
//!
//! impl Observer for Durations {
//!     type Process = ();
//!     type Thread = ();
//!     type Range = ();
//!     type Launch = ();
//!
//!     fn process(&mut self, _: &Event<'_>, _: &Process) {}
//!     fn begin(&mut self, _: &mut OpenRanges<Self>, _: &Range<()>) {}
//!
//!     fn pop(&mut self, open: &mut OpenRanges<Self>, depth: usize, time: Time) {
//!         self.0.push(time - open.stack.ranges[depth].began);
//!     }
//! }
//!
//! let (mut tracker, mut durations) = (Tracker::default(), Durations(Vec::new()));
//! for (kind, time) in [
//!     (EventKind::Process(&Process::default()), 0),
//!     (EventKind::push(Site::named("never ends")), 10),
//!     (EventKind::State(State::Finished), 50),
//! ] {
//!     tracker.event(&Event::new(kind, ThreadKey::default(), time), &mut durations);
//! }
//! assert_eq!(durations.0, [40]);
//! ```

mod events;
mod launches;
mod observer;
mod range;
mod replay;

pub use launches::Launch;
pub use observer::{Observer, OpenRanges};
pub use range::{Range, Stack, Task};

use crate::event::{Event, EventKind, Sink, Time};
use rustc_hash::FxHashMap;

/// The open ranges of every process in a stream. The [module](self) has an example.
#[derive(Clone)]
pub struct Tracker<O: Observer> {
    processes: Vec<OpenRanges<O>>,
    /// The index in `processes` of the latest process with each id.
    by_pid: FxHashMap<u32, usize>,
    /// The index of the last event's process, which saves most events a lookup.
    current: usize,
}

impl<O: Observer> Default for Tracker<O> {
    fn default() -> Self {
        Self { processes: Vec::new(), by_pid: FxHashMap::default(), current: 0 }
    }
}

impl<O: Observer> Tracker<O> {
    /// Takes the next event. It ignores one whose process has not begun, or has ended.
    #[inline]
    pub fn event(&mut self, event: &Event<'_>, observer: &mut O) {
        let pid = event.thread.pid;
        if let EventKind::Process(process) = event.kind {
            self.current = self.processes.len();
            self.by_pid.insert(pid, self.current);
            return self.processes.push(OpenRanges::new(
                event,
                process,
                observer.process(event, process),
            ));
        }
        if self.processes.get(self.current).is_none_or(|current| current.pid != pid) {
            let Some(&index) = self.by_pid.get(&pid) else { return };
            self.current = index;
        }
        self.processes[self.current].event(event, observer);
    }

    /// Brings a sink that begins now up to date. It gets each running process, with its threads and
    /// its open ranges, as if they had all begun at `time`.
    pub fn replay(&self, time: Time, sink: &mut dyn Sink) {
        let running = self.processes.iter().filter(|open| !open.has_ended());
        running.enumerate().for_each(|(at, open)| open.replay(at > 0, time, sink));
    }

    /// Forgets the processes that have ended, except those that `keep` wants.
    pub fn forget_ended(&mut self, mut keep: impl FnMut(usize, &OpenRanges<O>) -> bool) {
        let mut indices = 0..;
        self.processes
            .retain(|open| keep(indices.next().unwrap_or_default(), open) || !open.has_ended());
        self.by_pid = self.processes.iter().enumerate().map(|(at, open)| (open.pid, at)).collect();
        self.current = usize::MAX;
    }

    /// The processes, in the order that their events began.
    #[must_use]
    pub fn processes(&self) -> &[OpenRanges<O>] {
        &self.processes
    }

    /// The same, for an observer that has to change what it has stored.
    pub fn processes_mut(&mut self) -> &mut [OpenRanges<O>] {
        &mut self.processes
    }
}
