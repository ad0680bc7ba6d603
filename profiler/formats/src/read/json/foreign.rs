//! Reads other tools' JSON, whose events may come in any order.
//!
//! Each event becomes a small [`Item`], and its text goes to the [spool](super::spool). Once all are
//! read, each beginning is paired with its end, and [`nest`] puts the ranges in order.

use super::clock::{Clock, shifted};
use super::nest::{self, Item, Kind, NEVER, Step};
use super::raw::{Numbers, Raw, args_of, parse};
use super::spool::{Spool, SpoolReader};
use crate::about::{About, REVISION};
use crate::read::decoder::Decoder;
use crate::read::faults::Faults;
use crate::read::record::{Phase, Record};
use range_report::event::{SiteName, State, ThreadKey, Time};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io;

pub struct Foreign {
    numbers: Numbers,
    /// The name of each process.
    processes: BTreeMap<u32, String>,
    /// The index of each thread in `threads`.
    thread_indices: BTreeMap<ThreadKey, u32>,
    threads: Vec<Thread>,
    items: Vec<Item>,
    spool: Spool,
}

struct Thread {
    key: ThreadKey,
    os_id: Option<u64>,
    name: Option<String>,
}

/// Millions of ids are too many to keep. With 64 bits, no two that are open at once will collide.
fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Foreign {
    pub fn new() -> Self {
        let (numbers, processes, thread_indices, threads, items) = Default::default();
        Self { numbers, processes, thread_indices, threads, items, spool: Spool::new() }
    }

    pub fn has_process(&mut self, raw: &Raw<'_>) -> bool {
        self.processes.contains_key(&(self.numbers.of(&raw.pid) as u32))
    }

    pub fn add(&mut self, raw: &Raw<'_>, faults: &mut Faults) -> io::Result<()> {
        let key =
            ThreadKey { pid: self.numbers.of(&raw.pid) as u32, number: self.numbers.of(&raw.tid) };
        let process = self.processes.entry(key.pid);
        let process = process.or_insert_with(|| raw.pid.as_str().unwrap_or("process").into());
        let thread = *self.thread_indices.entry(key).or_insert_with(|| {
            let (os_id, name) = (raw.tid.as_u64(), raw.tid.as_str().map(String::from));
            self.threads.push(Thread { key, os_id, name });
            self.threads.len() as u32 - 1
        });
        let time = raw.nanos.unwrap_or_default();
        // An async end has the category and the id of its beginning, and its name too if it has any.
        let id = || match (raw.id2.get("local"), raw.id2.get("global")) {
            (Some(local), _) => hash((&raw.cat, local, key.pid)),
            (None, global) => hash((&raw.cat, global.unwrap_or(&raw.id))),
        };
        let name = || if raw.name().is_empty() { 0 } else { hash(raw.name()) as u32 | 1 };
        let has_args = !raw.args_text.is_empty();
        let kind = match &*raw.ph {
            "X" => {
                let lasted = raw.lasted.filter(|&nanos| nanos >= 0);
                Kind::Whole { ended: lasted.map_or(NEVER, |nanos| time.saturating_add(nanos)) }
            }
            "B" => Kind::Begin { link: hash(key), name: 0, may_nest: true },
            "E" => Kind::End { link: hash(key), name: 0, has_args },
            "b" | "S" => Kind::Begin { link: id(), name: name(), may_nest: false },
            "e" | "F" => Kind::End { link: id(), name: name(), has_args },
            "i" | "I" | "R" | "n" => Kind::Mark,
            "C" => Kind::Counter,
            "M" => {
                match (raw.name(), raw.args()["name"].as_str()) {
                    ("process_name", Some(name)) => *process = name.into(),
                    ("thread_name", Some(name)) => {
                        self.threads[thread as usize].name = Some(name.into())
                    }
                    _ => {}
                }
                return Ok(());
            }
            _ => {
                faults.unknown += 1;
                return Ok(());
            }
        };
        let text = self.spool.push([raw.name(), raw.cat.as_str().unwrap_or(""), raw.args_text])?;
        self.items.push(Item { time, thread, text, kind });
        Ok(())
    }

    /// Sends every event, in the order of time. The processes get no finish unless the file `is_whole`.
    pub fn send(
        mut self,
        clock: Clock,
        zero: Time,
        is_whole: bool,
        decoder: &mut Decoder<'_>,
    ) -> io::Result<()> {
        let (mut spool, shift) = (self.spool.into_reader()?, clock.shift(zero));
        pair(&mut self.items, &mut spool, &mut decoder.faults)?;
        let began = shifted(self.items.first().map_or(0, |first| first.time), shift);
        let mut pids = Vec::new();
        for pid in self.items.iter().map(|item| self.threads[item.thread as usize].key.pid) {
            let Some(name) = self.processes.remove(&pid) else { continue };
            let (unix_ns, shares_clock) =
                (clock.began().map(|_| began.to_string()), !pids.is_empty());
            let about =
                About { revision: REVISION, name, unix_ns, shares_clock, ..About::default() };
            decoder.process(pid, about, began, false);
            pids.push(pid);
        }
        // The processes that are left have had no events.
        for (key, &index) in &self.thread_indices {
            let Thread { os_id, name, .. } = &self.threads[index as usize];
            if !self.processes.contains_key(&key.pid) {
                decoder.thread(*key, *os_id, name.as_deref());
            }
        }
        for Step { phase, thread, time, text, end_text, .. } in nest::steps(&mut self.items) {
            let record =
                Record::new(phase, self.threads[thread as usize].key, shifted(time, shift));
            let end_args = match end_text {
                Some(text) => parse_args(spool.get(text)?[2]),
                None => Json::Null,
            };
            let texts = text.map(|text| spool.get(text)).transpose()?;
            decode(record, texts.unwrap_or_default(), &end_args, decoder);
        }
        pids.iter().filter(|_| is_whole).for_each(|&pid| decoder.state(pid, State::Finished, 0));
        Ok(())
    }
}

fn parse_args(text: &str) -> Json {
    (!text.is_empty()).then(|| parse(text).map(Json::from).ok()).flatten().unwrap_or_default()
}

/// Gives a record its text from the spool, and hands it on. The args of a range's end replace those
/// of its beginning, as they do in a viewer.
fn decode(
    record: Record<'_>,
    [name, category, args]: [&str; 3],
    end_args: &Json,
    decoder: &mut Decoder<'_>,
) {
    let args = parse_args(args);
    if record.phase != Phase::Counter {
        let site = SiteName {
            name,
            category: Some(category).filter(|text| !text.is_empty()),
            ..record.site
        };
        let args = args_of(&args).chain(args_of(end_args)).collect();
        return decoder.record(Record { site, args, ..record });
    }
    // Each arg of a counter is a series.
    for (series, value) in args_of(&args) {
        let name = if series == "value" { name } else { &format!("{name} {series}") };
        let site = SiteName { name, ..record.site };
        decoder.record(Record { site, args: vec![("payload", value)], ..record });
    }
}

/// Gives each beginning its end, and removes the ends. It leaves the items in the order that they began.
fn pair(items: &mut Vec<Item>, spool: &mut SpoolReader, faults: &mut Faults) -> io::Result<()> {
    items.sort_unstable_by_key(|item| (item.time, item.tie_breaker()));
    let mut open = FxHashMap::<u64, Vec<(usize, u32)>>::default();
    for at in 0..items.len() {
        match items[at] {
            Item { kind: Kind::Begin { link, name, .. }, .. } => {
                open.entry(link).or_default().push((at, name))
            }
            Item { kind: Kind::End { link, name, has_args }, time: ended, text, .. } => {
                let candidates = open.entry(link).or_default();
                let found = candidates.iter().rposition(|&(_, own)| name == 0 || own == name);
                match found.map(|found| &mut items[candidates.remove(found).0].kind) {
                    Some(kind) => {
                        let end_text = has_args.then_some(text);
                        *kind = Kind::Paired { ended, end_text, may_nest: kind.may_nest() }
                    }
                    None => faults
                        .skip(format_args!("an end of {:?} has no beginning", spool.get(text)?[0])),
                }
                if candidates.is_empty() {
                    open.remove(&link);
                }
            }
            _ => {}
        }
    }
    items.retain(|item| !matches!(item.kind, Kind::End { .. }));
    Ok(())
}
