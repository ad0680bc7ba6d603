//! The thread that turns logs into a file and a summary.
//!
//! The file balances whatever the threads were doing when the recording began and ended: the end
//! of a range that began before it is dropped, and a range still open at the finish ends there.

use super::chunk::{Details, Step};
use super::event::{Event, Phase};
use super::file::TraceFile;
use super::log::Log;
use super::session::Session;
use super::tally::{RowIndex, Tally};
use crate::lock::lock;
use crate::summary::Summary;
use range_core::backend::{Metadata, ReentrancyGuard};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

/// The most that a killed process loses, while the writer keeps up.
const PERIOD: Duration = Duration::from_millis(50);

struct Open {
    site: &'static Metadata,
    formatted_name: Option<String>,
    thread: u64,
    began: Instant,
    in_children: Duration,
    row: RowIndex,
}

struct Writer<'a> {
    session: &'a Session,
    file: TraceFile,
    tally: Tally,
    /// Each thread's open push/pop ranges, if it has any.
    stacks: BTreeMap<u64, Vec<Open>>,
    started: BTreeMap<u64, Open>,
    /// Ends that were read before their starts, which are in another thread's log.
    early_ends: HashMap<u64, (u64, Instant)>,
    /// The names of the sites that have been muted during the recording, or were already.
    muted: BTreeSet<&'static str>,
}

pub fn run(session: &Session, file: TraceFile) -> io::Result<Summary> {
    let _guard = ReentrancyGuard::enter();
    let (stacks, started, early_ends, tally) = Default::default();
    let muted = session.muted_before.iter().map(|site| site.name()).collect();
    let mut writer = Writer { session, file, tally, stacks, started, early_ends, muted };
    let mut logs = Vec::new();
    loop {
        let goes_on = session.pool.wait_for_work(PERIOD);
        let new_logs = mem::take(&mut *lock(&session.new_logs));
        for log in new_logs {
            writer.file.name_thread(&log);
            logs.push(log);
        }
        logs.retain_mut(|log| {
            let is_in_use = Arc::get_mut(log).is_none();
            writer.read(log);
            is_in_use
        });
        if !goes_on {
            return writer.finish();
        }
        writer.file.flush();
    }
}

impl Writer<'_> {
    fn read(&mut self, log: &Log) {
        let mut stack = self.stacks.remove(&log.thread).unwrap_or_default();
        for mut chunk in log.take() {
            chunk.drain(|step, at, details| self.step(log.thread, &mut stack, step, at, details));
            self.session.pool.put_back(chunk);
        }
        if !stack.is_empty() {
            self.stacks.insert(log.thread, stack);
        }
    }

    fn step(
        &mut self,
        thread: u64,
        stack: &mut Vec<Open>,
        step: Step,
        at: Instant,
        details: &Details<'_>,
    ) {
        let id = details.id;
        match step {
            Step::Push(site) => stack.push(self.open(Phase::Push, site, details, thread, at)),
            Step::Pop => self.pop(stack, at),
            Step::Start(site) => {
                let open = self.open(Phase::Start(id), site, details, thread, at);
                match self.early_ends.remove(&id) {
                    Some((thread, at)) => self.close(Phase::End(id), &open, thread, at),
                    None => _ = self.started.insert(id, open),
                }
            }
            Step::End => match self.started.remove(&id) {
                Some(open) => self.close(Phase::End(id), &open, thread, at),
                None if id > self.session.id => _ = self.early_ends.insert(id, (thread, at)),
                None => {}
            },
            Step::Mark(site) => {
                self.muted.extend(site.muted_site().map(Metadata::name));
                self.write(Phase::Mark, site, details, thread, at);
            }
        }
    }

    fn open(
        &mut self,
        phase: Phase,
        site: &'static Metadata,
        details: &Details<'_>,
        thread: u64,
        began: Instant,
    ) -> Open {
        self.write(phase, site, details, thread, began);
        let (row, formatted_name) =
            (self.tally.row(site, details.name), details.name.map(String::from));
        Open { site, formatted_name, thread, began, in_children: Duration::ZERO, row }
    }

    fn pop(&mut self, stack: &mut Vec<Open>, at: Instant) {
        let Some(open) = stack.pop() else { return };
        self.close(Phase::Pop, &open, open.thread, at);
        if let Some(parent) = stack.last_mut() {
            parent.in_children += at - open.began;
        }
    }

    fn close(&mut self, phase: Phase, open: &Open, thread: u64, at: Instant) {
        let details = Details { name: open.formatted_name.as_deref(), ..Details::default() };
        self.write(phase, open.site, &details, thread, at);
        self.tally.add(open.row, at - open.began, open.in_children);
    }

    fn write(
        &mut self,
        phase: Phase,
        site: &Metadata,
        details: &Details<'_>,
        thread: u64,
        at: Instant,
    ) {
        let (process, time) = (self.file.process, at - self.session.began);
        self.file.add(&Event { phase, site, details, process, thread, time });
    }

    fn finish(mut self) -> io::Result<Summary> {
        let now = Instant::now();
        let unfinished = self.started.len() + self.stacks.values().map(Vec::len).sum::<usize>();
        for mut stack in mem::take(&mut self.stacks).into_values() {
            while !stack.is_empty() {
                self.pop(&mut stack, now);
            }
        }
        for (id, open) in mem::take(&mut self.started) {
            self.close(Phase::End(id), &open, open.thread, now);
        }
        self.file.finish()?;
        Ok(Summary {
            rows: self.tally.into_rows(),
            unfinished: unfinished as u64,
            muted: self.muted.into_iter().map(String::from).collect(),
        })
    }
}
