//! The processes that share a memory. Each lasts for as long as it has a thread there.

use crate::clock::TickConverter;
use crate::thread::Emitter;
use range_probe::{Cursor, Memory, ProcessId};
use range_report::event::{Event, EventKind, NO_VALUES, Process, Sink, State, ThreadKey};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// How the wall times of several processes make that of a report.
#[derive(Clone, Copy, PartialEq)]
pub enum WallTime {
    /// It lasts from the beginning of the first process to the end of the last.
    Span,
    /// The time in which no process was running is left out.
    WhileRunning,
}

/// Keeps track of the processes in shared memory, for [`Collector::of_processes`](crate::Collector::of_processes).
///
/// ```
/// use range_collector::{Processes, WallTime};
/// let _none_yet = Processes::new("localhost".into(), WallTime::Span);
/// ```
pub struct Processes {
    host: String,
    wall_time: WallTime,
    /// The id that each running process has in the events.
    pids: FxHashMap<ProcessId, u32>,
    running: BTreeMap<u32, Running>,
    /// How many processes have had each of the operating system's ids. An `exec` keeps the id.
    uses: FxHashMap<u32, u32>,
    has_any_begun: bool,
}

struct Running {
    id: ProcessId,
    threads: usize,
    /// The ticks of its first range, until the sink has been told of it.
    began: Option<u64>,
}

impl Processes {
    /// `host` is the name of the machine.
    #[must_use]
    pub fn new(host: String, wall_time: WallTime) -> Self {
        let (pids, running, uses) = Default::default();
        Self { host, wall_time, pids, running, uses, has_any_begun: false }
    }

    /// Gives the id that the process of a new thread has in the events.
    pub(crate) fn add_thread(&mut self, cursor: &Cursor) -> u32 {
        let (id, ticks) = cursor.origin();
        let pid = self.pids.get(&id).copied().unwrap_or_else(|| self.unused_pid(id.pid));
        self.pids.insert(id, pid);
        let new = Running { id, threads: 0, began: Some(ticks) };
        let process = self.running.entry(pid).or_insert(new);
        process.threads += 1;
        process.began = process.began.map(|began| began.min(ticks));
        pid
    }

    /// An id that has been used before gets a multiple of ten million added, which keeps it readable.
    fn unused_pid(&mut self, own: u32) -> u32 {
        let uses = self.uses.entry(own).or_default();
        let mut pid = own.wrapping_add(*uses % 200 * 10_000_000);
        *uses = uses.wrapping_add(1);
        while self.running.contains_key(&pid) {
            pid = pid.wrapping_add(1);
        }
        pid
    }

    /// Tells the sink of the processes that it has not heard of. None of them began after `now`.
    pub(crate) fn begin_new(
        &mut self,
        memory: &Memory,
        converter: &TickConverter,
        now: u64,
        sink: &mut dyn Sink,
    ) {
        let mut is_any_running = self.running.values().any(|process| process.began.is_none());
        let new = self
            .running
            .iter_mut()
            .filter_map(|(&pid, own)| Some((own.began.take()?, pid, own.id)));
        let mut new = Vec::from_iter(new);
        new.sort_by_key(|&(began, ..)| began);
        for (began, pid, id) in new {
            let (name, filter) = memory.process(id).unwrap_or_default();
            let shares_clock =
                is_any_running || self.has_any_begun && self.wall_time == WallTime::Span;
            let (host, title) = (self.host.clone(), format!("{name} (pid {})", id.pid));
            let process = Process {
                name,
                host,
                title,
                has_wall_clock: true,
                shares_clock,
                filter,
                ..Process::default()
            };
            let time = converter.time(began.min(now));
            sink.event(&Event::new(EventKind::Process(&process), ThreadKey::of_process(pid), time));
            (is_any_running, self.has_any_begun) = (true, true);
        }
    }

    /// A thread of this process has ended. Returns `true` if it was the last, so that the process has too.
    pub(crate) fn remove_thread(&mut self, pid: u32, out: &mut Emitter<'_>) -> bool {
        let Some(process) = self.running.get_mut(&pid) else { return false };
        process.threads -= 1;
        let is_last = process.threads == 0;
        if is_last {
            self.pids.remove(&process.id);
            self.running.remove(&pid);
            out.send(EventKind::State(State::Finished), ThreadKey::of_process(pid), &NO_VALUES);
        }
        is_last
    }

    /// The ids of the processes that the sink has heard of, and that have not ended.
    pub(crate) fn running(&self) -> impl Iterator<Item = u32> {
        self.running.iter().filter(|(_, process)| process.began.is_none()).map(|(&pid, _)| pid)
    }
}
