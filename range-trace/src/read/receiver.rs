//! Makes one stream of events out of what the readers find in any number of files.

use super::revision_1::{Timing, Upgrade};
use crate::analyze::Pipeline;
use crate::call_path::CallPath;
use crate::event::{
    Counted, Ending, Event, Id, NO_VALUES, Process, REVISION, Role, Sink, State, Step, Target,
    Thread, ThreadKey, Time, Values, Work, to_float,
};
use crate::site::{MUTED, OWN_DOMAIN, Site};
use crate::value::Value;
use crate::write::args::{TAGS, Tag, unescape};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;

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
    Counter,
    Note,
}

/// How a file ends.
pub enum Outcome {
    Whole,
    /// In the middle of an event, as that of a killed process may.
    CutShort,
    /// With this fault, after some good events.
    Damaged(io::Error),
}

/// The error for a file that is damaged, or is no trace.
pub fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

/// Says where in its file a fault is.
pub fn at_line(fault: &str, line: u64) -> String {
    format!("{fault}, at line {line}")
}

/// An event as a file has it.
#[derive(Default)]
pub struct Stored<'a> {
    pub name: &'a str,
    pub template: Option<&'a str>,
    pub domain: Option<&'a str>,
    pub category: Option<&'a str>,
    pub module: Option<&'a str>,
    /// Whether it is the program's event, whatever its domain.
    pub is_not_ours: bool,
    /// All of its other args.
    pub args: Vec<(&'a str, Value)>,
}

pub struct Receiver<'a> {
    pub(super) sink: &'a mut Pipeline,
    /// Whether to add the host to each process's name.
    pub(super) is_one_of_several: bool,
    /// This file's path, and when its first process began.
    path: String,
    file_began: Option<Time>,
    texts: FxHashSet<&'static str>,
    sites: FxHashMap<(&'static str, [Option<&'static str>; 3], bool), &'static Site>,
    /// The ids in the stream of this file's processes, and all that the stream has.
    pids: FxHashMap<u32, u32>,
    used_pids: FxHashSet<u32>,
    /// How many processes have had each id in their own files.
    namesakes: FxHashMap<u32, u32>,
    /// The processes of this file that are ours, by their ids in the stream, with their revisions.
    revisions: FxHashMap<u32, u32>,
    upgrades: FxHashMap<u32, Upgrade>,
    /// The paths of counted calls, by their process and their id in the file.
    paths: FxHashMap<(u32, u64), &'static CallPath>,
    /// The threads that the sink has heard of, or the latest ones.
    threads: FxHashSet<ThreadKey>,
    /// For each open slice of a process, by its link, the id that the file gives it, if any, and that in the stream.
    links: FxHashMap<(u32, u64), (Option<u64>, Id)>,
    /// The ids in the stream of the open futures and start/end ranges, by those in the file.
    ids: FxHashMap<(u32, u64), Id>,
    pub(super) last_id: Id,
    /// How many ranges, marks and samples this file has had.
    pub(super) events: u64,
    /// The line of the event that is being read, in a JSON file.
    pub(super) line: Option<u64>,
    /// How many of its events were malformed, and what was wrong with the first.
    pub odd: Option<(u64, String)>,
    /// How many were of kinds that only other tools know.
    pub unknown: u64,
}

/// The tags of one event.
#[derive(Default)]
struct Tags([Option<Value>; TAGS.len()]);

impl Tags {
    fn take(args: &mut Vec<(&str, Value)>, revision: u32) -> Self {
        let mut tags = Self::default();
        args.retain(|(name, value)| {
            match TAGS.iter().position(|(tag, own)| own == name && tag.since() <= revision) {
                Some(at) => {
                    tags.0[at] = Some(value.clone());
                    false
                }
                None => true,
            }
        });
        tags
    }

    fn has(&self, tag: Tag) -> bool {
        self.0[tag as usize].is_some()
    }

    fn number(&self, tag: Tag) -> Option<u64> {
        if let Some(Value::Unsigned(number)) = self.0[tag as usize] { Some(number) } else { None }
    }

    fn work(&self) -> Option<Work> {
        let [launch, device, stream] =
            [Tag::Launch, Tag::Device, Tag::Stream].map(|tag| self.number(tag)?.try_into().ok());
        Some(Work {
            launch: launch?,
            device: device?,
            stream: stream?,
            nanos: self.number(Tag::Lasted)?,
        })
    }

    /// `None` if they say nothing of counted calls.
    fn counted(&self) -> Option<Counted> {
        let payload = self.0[Tag::UntimedPayload as usize].as_ref().and_then(Value::to_payload);
        // No note stands for more, so a greater number is damage.
        let number = |tag| self.number(tag).unwrap_or_default().min(1 << 48);
        [Tag::UntimedCalls, Tag::Sampled, Tag::Lasted].into_iter().any(|tag| self.has(tag)).then(
            || Counted {
                inner: number(Tag::Inner).try_into().unwrap_or(u32::MAX),
                is_in_callers: self.has(Tag::InCallers),
                calls: number(Tag::UntimedCalls).min(1 << 36),
                payload: payload.map_or(0.0, to_float),
                nanos: number(Tag::Sampled),
                error: number(Tag::SamplingError),
                longest: number(Tag::Lasted),
            },
        )
    }
}

impl<'a> Receiver<'a> {
    pub fn new(sink: &'a mut Pipeline, files: usize) -> Self {
        Self {
            sink,
            is_one_of_several: files > 1,
            path: String::new(),
            file_began: None,
            texts: FxHashSet::default(),
            sites: FxHashMap::default(),
            pids: FxHashMap::default(),
            used_pids: FxHashSet::default(),
            namesakes: FxHashMap::default(),
            revisions: FxHashMap::default(),
            upgrades: FxHashMap::default(),
            paths: FxHashMap::default(),
            threads: FxHashSet::default(),
            links: FxHashMap::default(),
            ids: FxHashMap::default(),
            last_id: 0,
            events: 0,
            line: None,
            odd: None,
            unknown: 0,
        }
    }

    pub fn next_file(&mut self, path: String) {
        self.path = path;
        self.file_began = None;
        self.odd = None;
        self.unknown = 0;
        self.pids.clear();
        self.revisions.clear();
        self.upgrades.clear();
        self.paths.clear();
        self.threads.clear();
        self.links.clear();
        self.ids.clear();
        self.events = 0;
    }

    pub(super) fn knows(&self, pid: u32) -> bool {
        self.pids.contains_key(&pid)
    }

    pub(super) fn skip_odd(&mut self, fault: impl ToString) {
        let describe = || match self.line {
            Some(line) => at_line(&fault.to_string(), line),
            None => fault.to_string(),
        };
        self.odd.get_or_insert_with(|| (0, describe())).0 += 1;
    }

    /// Gives a process of this file its id in the stream, which is another if its own is taken. Viewers
    /// need one below 2^31, and the ids of its threads move by as much, so the steps are wide.
    pub(super) fn add_pid(&mut self, own: u32) -> u32 {
        loop {
            let earlier = self.namesakes.entry(own).or_default();
            let pid =
                own.wrapping_add(*earlier % 100 * 10_000_000).wrapping_add(*earlier / 100 * 10_007);
            *earlier += 1;
            if self.used_pids.insert(pid) {
                return pid;
            }
        }
    }

    /// Only the args of a process that `is_ours` have tags among them.
    pub(super) fn process(&mut self, mut process: Process, is_ours: bool) {
        let own = process.pid;
        process.pid = self.add_pid(own);
        self.pids.insert(own, process.pid);
        process.file_began = *self.file_began.get_or_insert(process.began);
        let host = if process.host.is_empty() { "" } else { " on " };
        let name =
            process.name.strip_suffix(&[host, &process.host].concat()).unwrap_or(&process.name);
        process.title = format!("{}: {name}{host}{} (pid {own})", self.path, process.host);
        self.revisions.extend(is_ours.then_some((process.pid, process.revision)));
        if process.revision == 1 {
            self.upgrades.insert(process.pid, Upgrade::new(&process));
            process.revision = REVISION;
        }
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
            thread.os_id =
                thread.os_id.map(|id| id.wrapping_add(pid.wrapping_sub(thread.key.pid).into()));
        }
        thread.key.pid = pid;
        self.threads.insert(thread.key);
        self.sink.thread(&thread);
    }

    pub(super) fn state(&mut self, pid: u32, state: State, time: Time) {
        self.pids.get(&pid).inspect(|&&pid| self.sink.state(pid, state, time));
    }

    /// Each process of this file finishes with its last event.
    pub(super) fn finish_all(&mut self) {
        self.pids.values().for_each(|&pid| self.sink.state(pid, State::Finished, 0));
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
        self.events += 1;
        let revision = self.revisions.get(&pid).copied();
        if revision == Some(0) && matches!(phase, Phase::Mark) && stored.name.starts_with(MUTED) {
            stored.domain = OWN_DOMAIN;
        }
        let tags =
            revision.map(|revision| Tags::take(&mut stored.args, revision)).unwrap_or_default();
        stored.is_not_ours = revision.is_none() || tags.has(Tag::NotOurs);
        if let (Phase::Mark, Some(sample)) = (phase, &tags.0[Tag::OddSample as usize]) {
            phase = Phase::Counter;
            stored.args.push(("payload", sample.clone()));
        }
        if let Some(work) = tags.work() {
            let step = Step::Work(self.site(&stored).0, work);
            let values = &self.values(None, stored.args, false);
            return self.sink.event(&Event {
                step,
                thread: ThreadKey { pid, number: 0 },
                time,
                values,
            });
        }
        // The end of such work is on no thread.
        if !self.threads.contains(&thread)
            && !matches!(phase, Phase::End(link) if !self.links.contains_key(&(pid, link)))
        {
            self.thread(Thread { key: own, os_id: None, name: None });
        }
        if let Some(id) = tags.number(Tag::Launch) {
            return self.sink.event(&Event {
                step: Step::Launch { id: id as u32, expects_work: tags.has(Tag::ExpectsWork) },
                thread,
                time,
                values: &NO_VALUES,
            });
        }
        if tags.has(Tag::Continues) {
            return;
        }

        let inner = tags.number(Tag::Inner).unwrap_or_default() as usize;
        let ending = match (phase, tags.number(Tag::Drops)) {
            (Phase::Pop, _) => Some((Target::Pushed { inner }, Step::Pop { inner })),
            (Phase::End(link), _) => {
                let Some((own, id)) = self.links.remove(&(pid, link)) else { return };
                own.and_then(|own| self.ids.remove(&(pid, own)));
                Some((Target::Id(id), Step::End(id, Ending::Now)))
            }
            (Phase::Note, Some(own)) => {
                let Some(id) = self.ids.remove(&(pid, own)) else { return };
                Some((Target::Id(id), Step::End(id, Ending::Now)))
            }
            _ => None,
        };
        if let Some((target, step)) = ending {
            let values = &self.values(None, stored.args, true);
            if !values.fields.is_empty() {
                self.sink.event(&Event { step: Step::Record(target), thread, time, values });
            }
            if tags.has(Tag::StillOpen) {
                let step = Step::StillOpen(target);
                self.sink.event(&Event { step, thread, time, values: &NO_VALUES });
            }
            self.sink.event(&Event { step, thread, time, values: &NO_VALUES });
            let lasted = tags.counted().map_or(0, |counted| counted.longest);
            let upgrade = self.upgrades.get_mut(&pid).filter(|_| matches!(phase, Phase::Pop));
            if let Some(step) = upgrade.and_then(|upgrade| upgrade.pop(thread, inner, lasted, time))
            {
                self.sink.event(&Event { step, thread, time, values: &NO_VALUES });
            }
            return;
        }
        let (site, name) = self.site(&stored);
        if let (Some(Value::Text(file)), Some(line)) =
            (&tags.0[Tag::File as usize], tags.number(Tag::Line))
        {
            _ = site.source.set((self.intern(file), line as u32));
        } else if let Some(step) = self.beginning(phase, thread, site, &tags) {
            let values = &self.values(name, stored.args, false);
            if let (Step::Push(_, role), Some(upgrade)) = (step, self.upgrades.get_mut(&pid)) {
                let timing = match (role, tags.counted()) {
                    (Role::Caller, _) => Timing::Caller,
                    (_, Some(counted)) => Timing::Sample(counted),
                    _ => Timing::Whole {
                        has_text: values.name.is_some() || !values.fields.is_empty(),
                    },
                };
                upgrade.push(thread, site, timing, time);
            }
            self.sink.event(&Event { step, thread, time, values });
        }
    }

    /// The step of any event that ends nothing.
    fn beginning(
        &mut self,
        phase: Phase,
        thread: ThreadKey,
        site: &'static Site,
        tags: &Tags,
    ) -> Option<Step> {
        let pid = thread.pid;
        if let (Phase::Note, Some(id)) = (phase, tags.number(Tag::Path)) {
            let parent = tags.number(Tag::ParentPath).and_then(|id| self.paths.get(&(pid, id)));
            let path = CallPath::of(parent.copied(), site, tags.has(Tag::Stray));
            self.paths.insert((pid, id), path);
            return Some(Step::Counted(path, tags.counted()?));
        }
        let known = |tag| self.ids.get(&(pid, tags.number(tag)?)).copied();
        let [parent, polled, lived] = [Tag::Parent, Tag::PollOf, Tag::LifeOf].map(known);
        let own = tags.number(Tag::Id);
        let mut new_id = || {
            self.last_id += 1;
            self.ids.extend(own.map(|own| ((pid, own), self.last_id)));
            self.last_id
        };
        Some(match (phase, tags.counted()) {
            (Phase::Push, _) if tags.has(Tag::Stray) => Step::Push(site, Role::Stray),
            (Phase::Push, _) if tags.has(Tag::NotTimed) => Step::Push(site, Role::Caller),
            (Phase::Push, _) => Step::Push(site, polled.map_or(Role::Call { parent }, Role::Poll)),
            // The first poll says that the life has begun. This slice is for its end.
            (Phase::Start(link), _) if tags.has(Tag::LifeOf) => {
                self.links.insert((pid, link), (tags.number(Tag::LifeOf), lived?));
                return None;
            }
            (Phase::Start(link), _) => {
                let id = new_id();
                self.links.insert((pid, link), (own, id));
                Step::Start { site, id, parent }
            }
            (Phase::Note, Some(counted)) => self.upgrades.get(&pid)?.rest(thread, site, counted),
            (Phase::Note, _) => Step::Create { site, id: new_id(), parent },
            (Phase::Counter, _) => Step::Counter(site),
            (Phase::Mark | Phase::Pop | Phase::End(_), _) => Step::Mark(site),
        })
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
        let constants =
            [stored.domain, stored.category, stored.module].map(|text| Some(self.intern(text?)));
        let is_own = stored.domain == OWN_DOMAIN && !stored.is_not_ours;
        let new = || if is_own { Site::leak_own(name) } else { Site::leak(name, constants) };
        let site = self.sites.entry((name, constants, is_own)).or_insert_with(new);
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
                values.fields.push((self.intern(unescape(name)), value));
            }
        }
        values
    }
}
