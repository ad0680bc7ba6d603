//! Turns the records of any number of files into one stream of events.

use super::faults::Faults;
use super::record::{Phase, Record, Tags};
use super::sites::Sites;
use super::upgrade::Upgrade;
use crate::about::About;
use crate::args::{SHED, Tag};
use crate::location;
use range_report::event::{
    Allocations, Amount, Code, Counted, Ending, Event, EventKind, Id, NO_VALUES, Parent, PathStep,
    Role, Sink, Site, State, Target, ThreadKey, Time, Usage, Value, Values, intern,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::iter::successors;
use std::mem;

/// Start/end ranges that the file gives no id get ids from here up.
const FIRST_MADE_UP_ID: Id = 1 << 38;

/// The probe makes no path that is deeper than this, but a damaged file may.
const MAX_PATH_DEPTH: usize = 130;

pub struct Decoder<'a> {
    pub sink: &'a mut dyn Sink,
    pub copies_foreign_events: bool,
    pub is_one_of_several: bool,
    /// Counts the ids that copies of other tools' events have been given.
    pub foreign_ids: u64,
    sites: Sites,
    /// The process ids that the stream has, and how many processes have had each id in their own files.
    used_pids: FxHashSet<u32>,
    pid_counts: FxHashMap<u32, u32>,

    // The rest is about the file that is being read.
    pub faults: Faults,
    title: String,
    file_began: Option<Time>,
    /// By their ids in the file.
    processes: BTreeMap<u32, ProcessState>,
}

struct ProcessState {
    /// Its id in the stream.
    pid: u32,
    /// Whether range-trace recorded it. Only then are there tags among its args.
    is_ours: bool,
    has_finished: bool,
    upgrade: Option<Upgrade>,
    /// By its id, each path of counted calls: the id of its parent, and its last call.
    paths: FxHashMap<u64, (Option<u64>, PathStep)>,
    /// By the link of its slice, the id of each open start/end range or future.
    links: FxHashMap<u64, Id>,
    made_up_ids: u64,
    codes: FxHashMap<u64, &'static Code>,
    /// What to add to the ids that the operating system has given its threads.
    shift: u64,
}

impl<'a> Decoder<'a> {
    pub fn new(sink: &'a mut dyn Sink, is_one_of_several: bool) -> Self {
        Self {
            sink,
            copies_foreign_events: false,
            is_one_of_several,
            foreign_ids: 0,
            sites: Sites::default(),
            used_pids: FxHashSet::default(),
            pid_counts: FxHashMap::default(),
            faults: Faults::default(),
            title: String::new(),
            file_began: None,
            processes: BTreeMap::new(),
        }
    }

    pub fn begin_file(&mut self, title: &str) {
        (self.title, self.file_began) = (title.into(), None);
    }

    /// Each process that has had no finish is cut short. A consumer ignores that of the others.
    pub fn end_file(&mut self) -> Faults {
        self.end_processes(State::CutShort);
        self.processes.clear();
        mem::take(&mut self.faults)
    }

    /// Ends each process of this file at its last event.
    pub fn end_processes(&mut self, state: State) {
        Vec::from_iter(self.processes.keys().copied())
            .into_iter()
            .for_each(|pid| self.state(pid, state, 0));
    }

    pub fn has_process(&self, pid: u32) -> bool {
        self.processes.contains_key(&pid)
    }

    pub fn has_finished(&self, pid: u32) -> bool {
        self.processes.get(&pid).is_some_and(|process| process.has_finished)
    }

    /// Gives a process of this file its id in the stream, which differs from its own if that is taken.
    /// The ids of its threads move by the same amount, so the steps are wide. Viewers need ids below 2^31.
    pub fn unique_pid(&mut self, own: u32) -> u32 {
        loop {
            let count = self.pid_counts.entry(own).or_default();
            let pid =
                own.wrapping_add(*count % 100 * 10_000_000).wrapping_add(*count / 100 * 10_007);
            *count += 1;
            if self.used_pids.insert(pid) {
                return pid;
            }
        }
    }

    /// Begins a process. The methods below ignore the events of a process that has not begun.
    pub fn process(&mut self, own_pid: u32, mut about: About, began: Time, is_ours: bool) {
        self.state(own_pid, State::CutShort, 0);
        let (pid, upgrade) = (self.unique_pid(own_pid), Upgrade::new(&mut about, began));
        let mut process = about.into_process();
        process.file_began = *self.file_began.get_or_insert(began);
        let on_host =
            if process.host.is_empty() { "".into() } else { format!(" on {}", process.host) };
        let name = process.name.strip_suffix(&on_host).unwrap_or(&process.name);
        process.title = format!("{}: {name}{on_host} (pid {own_pid})", self.title);
        if self.is_one_of_several && !process.name.ends_with(&process.host) {
            process.name += &on_host;
        }
        let (paths, links, codes) = Default::default();
        let mut state = ProcessState {
            pid,
            is_ours,
            has_finished: false,
            upgrade,
            paths,
            links,
            made_up_ids: 0,
            codes,
            shift: pid.wrapping_sub(own_pid).into(),
        };
        state.send(EventKind::Process(&process), 0, began, &NO_VALUES, self.sink);
        self.processes.insert(own_pid, state);
    }

    pub fn thread(&mut self, key: ThreadKey, os_id: Option<u64>, name: Option<&str>) {
        let Some(process) = self.processes.get_mut(&key.pid) else { return };
        // Perfetto takes threads with the same id to be one, even in different processes.
        let os_id = os_id.map(|id| id.wrapping_add(process.shift));
        process.send(EventKind::Thread { os_id, name }, key.number, 0, &NO_VALUES, self.sink);
    }

    pub fn state(&mut self, pid: u32, state: State, time: Time) {
        let Some(process) = self.processes.get_mut(&pid) else { return };
        process.has_finished |= state == State::Finished;
        process.send(EventKind::State(state), 0, time, &NO_VALUES, self.sink);
    }

    pub fn record(&mut self, mut record: Record<'_>) {
        let Some(process) = self.processes.get_mut(&record.thread.pid) else { return };
        self.faults.good += 1;
        let tags = match &mut process.upgrade {
            Some(upgrade) => upgrade.take_tags(&mut record),
            None => Tags::take(&mut record.args, |_| process.is_ours),
        };
        if let (Phase::Mark, Some(sample)) = (record.phase, tags.get(Tag::NonFiniteSample)) {
            record.phase = Phase::Counter;
            record.args.push(("payload", sample.clone()));
        }
        let Record { phase, thread: ThreadKey { number, .. }, time, .. } = record;
        if tags.has(Tag::Continues) {
            return;
        }
        if matches!(phase, Phase::Pop | Phase::End(_)) || tags.has(Tag::Drops) {
            let Some(target) = process.target(phase, &tags) else { return };
            let ending = if tags.has(Tag::StillOpen) { Ending::Unfinished } else { Ending::Now };
            let values = record.into_values(None, true);
            return process.send(EventKind::End(target, ending), number, time, &values, self.sink);
        }
        if phase == Phase::Note && (tags.has(Tag::Code) || tags.has(Tag::Allocations)) {
            return process.usage(&tags, number, time, self.sink);
        }

        let (site, name) = self.sites.find(&record, process.is_ours && !tags.has(Tag::NotOurs));
        if let (Some(Value::Text(file)), Some(line)) = (tags.get(Tag::File), tags.number(Tag::Line))
        {
            _ = site.source.set((intern(file), line as u32));
        } else if let (Phase::Note, Some(id)) = (phase, tags.number(Tag::Path)) {
            let path = &process.path(id, site, &tags);
            if let Some(counted) = tags.counted() {
                let counted = Counted { path, ..counted };
                process.send(EventKind::Counted(&counted), number, time, &NO_VALUES, self.sink);
            }
        } else if let Some(kind) = process.beginning(phase, site, &tags) {
            let number = if matches!(kind, EventKind::Work(..)) { 0 } else { number };
            process.send(kind, number, time, &record.into_values(name, false), self.sink);
        }
    }
}

impl ProcessState {
    fn send(
        &mut self,
        kind: EventKind<'_>,
        number: u64,
        time: Time,
        values: &Values,
        sink: &mut dyn Sink,
    ) {
        let event = &Event { kind, thread: ThreadKey { pid: self.pid, number }, time, values };
        match &mut self.upgrade {
            Some(upgrade) => upgrade.send(event, sink),
            None => sink.event(event),
        }
    }

    /// The range that a record ends. The end of work on a GPU has none, as its beginning said it all.
    fn target(&mut self, phase: Phase, tags: &Tags) -> Option<Target> {
        Some(match phase {
            Phase::Pop => Target::Pushed { inner: tags.number(Tag::Inner).unwrap_or(0) as usize },
            Phase::End(link) => Target::Id(self.links.remove(&link)?),
            _ => Target::Id(tags.number(Tag::Drops)?),
        })
    }

    /// Remembers the path that a note names, and gives its calls, the outermost first.
    fn path(&mut self, id: u64, site: &'static Site, tags: &Tags) -> Vec<PathStep> {
        let is_named =
            |name: &str| matches!(tags.get(Tag::Shed), Some(Value::Text(own)) if own == name);
        let shed = SHED.into_iter().find(|(_, name)| is_named(name)).map(|(shed, _)| shed);
        let step = PathStep { site, is_detached: tags.has(Tag::Detached), shed };
        self.paths.insert(id, (tags.number(Tag::ParentPath), step));
        self.steps(id)
    }

    /// Takes a note of a CPU sample, of the name of a sample's code, or of allocations.
    fn usage(&mut self, tags: &Tags, thread: u64, time: Time, sink: &mut dyn Sink) {
        let number = |tag| tags.number(tag).unwrap_or_default();
        let code =
            tags.number(Tag::Code).map(|id| *self.codes.entry(id).or_insert_with(Code::leak));
        let amount = match (code, location::from_tags(|tag| tags.get(tag))) {
            (Some(code), Some(location)) => return code.location.set(location).unwrap_or_default(),
            (Some(code), None) => {
                let os_thread = number(Tag::OsThread).wrapping_add(self.shift);
                Amount::Cpu { nanos: number(Tag::CpuTime).min(1 << 48), code, os_thread }
            }
            (None, _) => Amount::Allocations(Allocations {
                count: number(Tag::Allocations),
                bytes: number(Tag::AllocatedBytes),
            }),
        };
        let (path, inner) = (&self.steps(number(Tag::ParentPath)), number(Tag::Inner));
        let usage = &Usage { path, inner: inner.try_into().unwrap_or(u32::MAX), amount };
        self.send(EventKind::Usage(usage), thread, time, &NO_VALUES, sink);
    }

    /// The calls of the path with this id, the outermost first.
    fn steps(&self, id: u64) -> Vec<PathStep> {
        let upwards = successors(self.paths.get(&id), |(parent, _)| self.paths.get(&(*parent)?));
        let mut path = Vec::from_iter(upwards.take(MAX_PATH_DEPTH).map(|(_, step)| *step));
        path.reverse();
        path
    }

    /// The event for a record that ends nothing.
    fn beginning(
        &mut self,
        phase: Phase,
        site: &'static Site,
        tags: &Tags,
    ) -> Option<EventKind<'static>> {
        if let Some(launch) = tags.number(Tag::Launch) {
            let launch =
                EventKind::Launch { id: launch as u32, expects_work: tags.has(Tag::ExpectsWork) };
            return Some(tags.work().map_or(launch, |work| EventKind::Work(site, work)));
        }
        let mut id = || {
            self.made_up_ids += 1;
            tags.number(Tag::Id).unwrap_or(FIRST_MADE_UP_ID + self.made_up_ids)
        };
        let role = match (phase, tags.number(Tag::LifeOf)) {
            (Phase::Push, _) if tags.has(Tag::Detached) => Role::Detached,
            (Phase::Push, _) if tags.has(Tag::NotTimed) => Role::CountedCaller,
            (Phase::Push, _) => tags.number(Tag::PollOf).map_or(Role::Call, Role::Poll),
            // The first poll says that the future has begun. Only the end of this slice matters.
            (Phase::Start(link), Some(future)) => {
                self.links.insert(link, future);
                return None;
            }
            (Phase::Start(link), None) => {
                Role::StartEnd(*self.links.entry(link).insert_entry(id()).get())
            }
            (Phase::Note, _) => Role::Future(id()),
            (Phase::Counter, _) => return Some(EventKind::Counter(site)),
            (Phase::Mark | Phase::Pop | Phase::End(_), _) => return Some(EventKind::Mark(site)),
        };
        let parent = tags.number(Tag::Parent).map_or(Parent::Enclosing, Parent::Named);
        Some(EventKind::Begin { site, role, parent })
    }
}
