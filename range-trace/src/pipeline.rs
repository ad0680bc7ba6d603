//! Takes a stream of events, pairs them, adds them up, and writes them to a file if it has one.
//!
//! A recording, `stats()` and the command are all this, fed from different sources.

use crate::event::{
    Event, Leaf, NO_VALUES, Process, STILL_OPEN, Sink, Site, Step, Thread, ThreadKey, Time,
};
use crate::format::{TraceFile, Written};
use crate::pairing::{Ending, Open, Pairing};
use crate::summary::{Summary, Unfinished};
use crate::tally::{Frame, Tally};
use std::io;

#[derive(Clone)]
struct RangeState {
    frame: Frame,
    /// `None` if the range is not in the file, or has been ended there.
    written: Option<Written>,
}

impl AsMut<Frame> for Open<RangeState> {
    fn as_mut(&mut self) -> &mut Frame {
        &mut self.kept.frame
    }
}

#[derive(Default)]
pub struct Pipeline {
    pairing: Pairing<RangeState>,
    tally: Tally,
    file: Option<TraceFile>,
    unfinished: Unfinished,
}

impl Pipeline {
    pub fn new(file: Option<TraceFile>) -> Self {
        Self { file, ..Self::default() }
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
    }

    /// Writes out the events so far. If the file has reached its limit, that completes it.
    pub fn flush(&mut self) {
        let Some(file) = &mut self.file else { return };
        if let Some(cut) = file.cut() {
            for range in self.pairing.stacks().into_iter().flat_map(|s| s.iter_mut().rev()) {
                let ending = Ending { thread: range.thread, time: cut.max(range.began) };
                range.kept.written.take().inspect(|written| file.end(range, written, ending));
            }
            self.tally.reached_limit();
        }
        file.flush();
    }

    pub fn has_failed(&self) -> bool {
        self.file.as_ref().is_some_and(TraceFile::has_failed)
    }

    /// A copy, which can be finished while this one goes on.
    pub fn without_file(&self) -> Self {
        Self { pairing: self.pairing.clone(), tally: self.tally.clone(), ..Self::default() }
    }

    /// The totals of the ranges that have ended.
    pub fn summary(&self) -> Summary {
        self.tally.summary(self.unfinished.clone())
    }

    /// Forgets the totals. The open ranges begin again at `time`.
    pub fn reset(&mut self, time: Time) {
        let mut tally = self.tally.emptied(time);
        for stack in self.pairing.stacks() {
            for depth in 0..stack.len() {
                let (outer, rest) = stack.split_at_mut(depth);
                rest[0].kept.frame = tally.adopt(&rest[0], &rest[0].kept.frame, outer);
                rest[0].began = time;
            }
        }
        self.tally = tally;
    }

    /// Ends what is still open where the events of its process stop, and completes the file. A
    /// process that had no finish gets none there either.
    pub fn close(mut self) -> io::Result<Self> {
        for (pid, time) in self.tally.unfinished_processes() {
            self.unfinished.was_killed = true;
            self.end_open_ranges(pid, time);
        }
        self.flush();
        self.file.take().map_or(Ok(()), TraceFile::close)?;
        Ok(self)
    }

    fn end_open_ranges(&mut self, pid: u32, time: Time) {
        let open = self.pairing.stacks().into_iter().flat_map(|stack| stack.iter().rev());
        let open = open.filter(|range| range.thread.pid == pid);
        for (thread, id, is_start_end) in
            Vec::from_iter(open.map(|range| (range.thread, range.id, range.is_start_end)))
        {
            let step = if is_start_end { Step::End(id) } else { Step::Pop };
            self.event(&Event { step: Step::Record(id), thread, time, values: &STILL_OPEN });
            self.event(&Event { step, thread, time, values: &NO_VALUES });
        }
    }

    /// With no file, these need never be put on the stack.
    #[inline]
    pub fn leaves(&mut self, thread: ThreadKey, leaves: impl Iterator<Item = Leaf>) {
        if self.file.is_none() {
            return self.tally.leaves(thread, leaves, self.pairing.stack(thread));
        }
        for leaf in leaves {
            self.event(&leaf.push(thread));
            self.event(&Event { step: Step::Pop, time: leaf.ended, ..leaf.push(thread) });
        }
    }

    #[inline(always)]
    fn push(&mut self, event: &Event<'_>, site: &'static Site, id: u64) {
        let stack = self.pairing.stack(event.thread);
        let frame = self.tally.begin(event, site, stack);
        let written = self.file.as_mut().and_then(|file| file.begin(event, site));
        stack.push(Open::new(event, site, id, RangeState { frame, written }));
    }

    #[inline(always)]
    fn pop(&mut self, ending: Ending) {
        let stack = self.pairing.stack(ending.thread);
        if let [outer @ .., range] = &mut **stack {
            let ending = write_end(range, ending, &mut self.file);
            self.tally.end(range, &range.kept.frame, ending.time, outer);
            let depth = outer.len();
            stack.truncate(depth);
        }
    }

    /// Takes any event but a push or a pop, which are most of them.
    #[inline(never)]
    fn other(&mut self, event: &Event<'_>) {
        let Event { thread, time, values, .. } = *event;
        let ended = match event.step {
            Step::Start(site, id) => {
                let frame = self.tally.start(event, site, self.pairing.stack(thread));
                let written = self.file.as_mut().and_then(|file| file.begin(event, site));
                self.pairing.start(Open::new(event, site, id, RangeState { frame, written }))
            }
            Step::End(id) => self.pairing.end(id, Ending { thread, time }),
            Step::Record(id) => {
                let site = self.pairing.record(thread, id, &values.fields);
                let site = site.filter(|_| values.fields.contains(&STILL_OPEN.fields[0]));
                return site.map_or((), |site| self.unfinished.add(site.name));
            }
            Step::Mark(site) | Step::Sample(site) => {
                self.tally.instant(event, site, self.pairing.stack(thread));
                return self.file.iter_mut().for_each(|file| file.instant(event, site));
            }
            Step::Push(..) | Step::Pop => None,
        };
        if let Some((range, ending)) = ended {
            let ending = write_end(&range, ending, &mut self.file);
            self.tally.stop(&range, &range.kept.frame, ending);
        }
    }
}

/// Gives the ending, which is never before the beginning, though two processors' clocks may differ.
#[inline(always)]
fn write_end(range: &Open<RangeState>, ending: Ending, file: &mut Option<TraceFile>) -> Ending {
    let ending = Ending { time: ending.time.max(range.began), ..ending };
    if let (Some(written), Some(file)) = (&range.kept.written, file) {
        file.end(range, written, ending);
    }
    ending
}

impl Sink for Pipeline {
    fn process(&mut self, process: &Process) {
        self.tally.process(process);
        self.file.iter_mut().for_each(|file| file.process(process));
    }

    fn thread(&mut self, thread: &Thread) {
        self.tally.thread(thread);
        self.file.iter_mut().for_each(|file| file.thread(thread));
    }

    // Inlined where the step is known, a plain range takes less than half the instructions.
    #[inline(always)]
    fn event(&mut self, event: &Event<'_>) {
        self.tally.saw(event.thread.pid, event.time);
        match event.step {
            Step::Push(site, id) => self.push(event, site, id),
            Step::Pop => self.pop(Ending { thread: event.thread, time: event.time }),
            _ => self.other(event),
        }
    }

    fn alive(&mut self, pid: u32, time: Time) {
        self.tally.saw(pid, time);
        if let Some(file) = self.file.as_mut().filter(|_| self.pairing.has_open()) {
            file.alive(pid, time);
        }
    }

    fn finish(&mut self, pid: u32, time: Time) {
        let time = self.tally.finish(pid, time);
        self.end_open_ranges(pid, time);
        self.file.iter_mut().for_each(|file| file.finish(pid, time));
    }
}
