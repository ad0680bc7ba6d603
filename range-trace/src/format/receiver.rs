//! Makes one stream of events out of what the readers find in any number of files.

use super::args::{ODD_SAMPLE, RENAMED};
use super::writer::State;
use crate::event::{
    Event, MUTED, NO_VALUES, OWN_DOMAIN, Process, Sink, Site, Step, Thread, ThreadKey, Time, Values,
};
use crate::value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

/// Names that come with no template have a site each, up to this many, and then share [`OTHERS`].
const MOST_SITES: usize = 100_000;
const OTHERS: &str = "other names";

/// What an event in a file is.
#[derive(Clone, Copy)]
pub enum Phase {
    Push,
    Pop,
    /// The number pairs the two ends, among the ranges of the process that are open.
    Start(u64),
    End(u64),
    Mark,
    Sample,
}

/// An event as a file has it.
#[derive(Default)]
pub struct Stored<'a> {
    pub name: &'a str,
    pub template: Option<&'a str>,
    pub domain: Option<&'a str>,
    pub category: Option<&'a str>,
    /// All of its args but the domain and the category.
    pub args: Vec<(&'a str, Value)>,
}

pub struct Receiver<'a> {
    sink: &'a mut dyn Sink,
    /// Whether to add the host to each process's name.
    is_one_of_several: bool,
    texts: FxHashSet<&'static str>,
    sites: FxHashMap<(&'static str, Option<&'static str>, Option<&'static str>), &'static Site>,
    /// The ids in the stream of this file's processes, and all that the stream has.
    pids: FxHashMap<u32, u32>,
    used_pids: FxHashSet<u32>,
    /// Whether a process of this file [`has_bare_throttle_marks`](Process::has_bare_throttle_marks).
    has_bare_throttle_marks: bool,
    /// The threads that the sink has heard of, or the latest ones.
    threads: FxHashSet<ThreadKey>,
    /// The ids in the stream of the open start/end ranges.
    ids: FxHashMap<(u32, u64), u64>,
    last_id: u64,
}

impl<'a> Receiver<'a> {
    pub fn new(sink: &'a mut dyn Sink, files: usize) -> Self {
        let (texts, sites, pids, used_pids, threads, ids) = Default::default();
        Self {
            sink,
            is_one_of_several: files > 1,
            texts,
            sites,
            pids,
            used_pids,
            has_bare_throttle_marks: false,
            threads,
            ids,
            last_id: 0,
        }
    }

    pub(super) fn next_file(&mut self) {
        self.pids.clear();
        self.ids.clear();
        self.has_bare_throttle_marks = false;
    }

    pub(super) fn knows(&self, pid: u32) -> bool {
        self.pids.contains_key(&pid)
    }

    /// A process whose id is taken gets another.
    pub(super) fn process(&mut self, mut process: Process) {
        let own = process.pid;
        self.has_bare_throttle_marks |= process.has_bare_throttle_marks;
        while !self.used_pids.insert(process.pid) {
            process.pid =
                process.pid.wrapping_add(10_000_000 + u32::from(process.pid > 2_000_000_000));
        }
        self.pids.insert(own, process.pid);
        if self.is_one_of_several
            && !process.host.is_empty()
            && !process.name.ends_with(&process.host)
        {
            process.name = format!("{} on {}", process.name, process.host);
        }
        self.sink.process(&process);
    }

    /// The methods below do nothing for a process that has not been given to [`Self::process`].
    pub(super) fn thread(&mut self, mut thread: Thread) {
        let Some(&pid) = self.pids.get(&thread.key.pid) else { return };
        // Perfetto takes a thread to be the one with that id in any process.
        if pid != thread.key.pid {
            thread.os_id = thread.os_id.map(|id| id + u64::from(pid.wrapping_sub(thread.key.pid)));
        }
        thread.key.pid = pid;
        self.threads.insert(thread.key);
        self.sink.thread(&thread);
    }

    pub(super) fn state(&mut self, pid: u32, state: State, time: Time) {
        match (self.pids.get(&pid), state) {
            (Some(&pid), State::Alive) => self.sink.alive(pid, time),
            (Some(&pid), State::Finished) => self.sink.finish(pid, time),
            (None, _) => {}
        }
    }

    /// Each process of this file finishes with its last event.
    pub(super) fn finish_all(&mut self) {
        self.pids.values().for_each(|&pid| self.sink.finish(pid, 0));
    }

    pub(super) fn event(
        &mut self,
        mut phase: Phase,
        own: ThreadKey,
        time: Time,
        mut stored: Stored<'_>,
    ) {
        let Some(&pid) = self.pids.get(&own.pid) else { return };
        let thread = ThreadKey { pid, ..own };
        if !self.threads.contains(&thread) {
            self.thread(Thread { key: own, os_id: None, name: None });
        }
        if let (Phase::Mark, [(name @ ODD_SAMPLE, _)]) = (phase, &mut stored.args[..]) {
            (phase, *name) = (Phase::Sample, "payload");
        }
        if self.has_bare_throttle_marks
            && matches!(phase, Phase::Mark)
            && stored.name.starts_with(MUTED)
        {
            stored.domain = OWN_DOMAIN;
        }
        let is_end = matches!(phase, Phase::Pop | Phase::End(_));
        let (site, name) = if is_end { (*crate::event::WAIT, None) } else { self.site(&stored) };
        let values = self.values(name, stored.args, is_end);
        let (step, id) = match phase {
            Phase::Push => (Step::Push(site, 0), 0),
            Phase::Pop => (Step::Pop, 0),
            Phase::Start(link) => {
                self.last_id += 1;
                self.ids.insert((pid, link), self.last_id);
                (Step::Start(site, self.last_id), 0)
            }
            Phase::End(link) => {
                let Some(id) = self.ids.remove(&(pid, link)) else { return };
                (Step::End(id), id)
            }
            Phase::Mark => (Step::Mark(site), 0),
            Phase::Sample => (Step::Sample(site), 0),
        };
        if is_end && !values.fields.is_empty() {
            self.sink.event(&Event { step: Step::Record(id), thread, time, values: &values });
        }
        self.sink.event(&Event {
            step,
            thread,
            time,
            values: if is_end { &NO_VALUES } else { &values },
        });
    }

    fn intern(&mut self, text: &str) -> &'static str {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let text = &*String::from(text).leak();
            self.texts.insert(text);
            text
        })
    }

    /// Also gives the event's name, if that isn't the site's.
    fn site(&mut self, stored: &Stored<'_>) -> (&'static Site, Option<String>) {
        let is_one_too_many = self.sites.len() >= MOST_SITES && !self.texts.contains(stored.name);
        let template = stored.template.or(is_one_too_many.then_some(OTHERS));
        let name = self.intern(template.unwrap_or(stored.name));
        let [domain, category] =
            [stored.domain, stored.category].map(|text| Some(self.intern(text?)));
        let site = self
            .sites
            .entry((name, domain, category))
            .or_insert_with(|| Site::leak(name, domain, category));
        (site, template.map(|_| stored.name.into()))
    }

    fn values(&mut self, name: Option<String>, args: Vec<(&str, Value)>, is_end: bool) -> Values {
        let mut values = Values { name, ..Values::default() };
        for (name, value) in args {
            let payload = match &value {
                _ if name != "payload" || is_end => None,
                // Numbers that JSON or Perfetto can't hold are stored as text.
                Value::Text(text) => text
                    .parse()
                    .map(Value::Unsigned)
                    .or_else(|_| text.parse().map(Value::Float))
                    .ok()
                    .and_then(|n| n.to_payload()),
                number => number.to_payload(),
            };
            if payload.is_some() {
                values.payload = payload;
            } else {
                let renamed = RENAMED.iter().find(|(_, stored)| *stored == name);
                values
                    .fields
                    .push((renamed.map_or_else(|| self.intern(name), |(own, _)| own), value));
            }
        }
        values
    }
}
