//! Reads other tools' JSON. Its events may come in any order, so all are kept and sorted.

use super::nest::{Item, NEVER, Nester, Shape};
use super::parse::{Raw, nanos};
use crate::event::{Process, REVISION, Thread, ThreadKey, Time};
use crate::read::receiver::Receiver;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Ids that are text, such as `"stream 7"`, get numbers from here up.
const FIRST_MADE_UP_ID: u64 = 1 << 30;

/// Until all are read, times count from here, because a tool's may be negative.
const MIDDLE: Time = 1 << 62;

#[derive(Default)]
pub struct Foreign {
    made_up_ids: FxHashMap<String, u64>,
    processes: BTreeMap<u32, String>,
    threads: BTreeMap<ThreadKey, Thread>,
    events: Vec<(Part, Item)>,
}

/// How much of an item one event is.
enum Part {
    Whole,
    Beginning(Link),
    End(Link),
}

/// What an end shares with its beginning.
#[derive(Eq, Hash, PartialEq)]
enum Link {
    Thread(ThreadKey),
    /// The process, with the category and the id.
    Id(u32, Box<str>),
}

impl Foreign {
    fn number(&mut self, id: &Json) -> u64 {
        let given = id.as_u64().or_else(|| id.as_str()?.parse().ok()).or(id.is_null().then_some(0));
        let next = FIRST_MADE_UP_ID + self.made_up_ids.len() as u64;
        given.unwrap_or_else(|| *self.made_up_ids.entry(id.to_string()).or_insert(next))
    }

    pub fn add(&mut self, raw: Raw) {
        let key = ThreadKey { pid: self.number(&raw.pid) as u32, number: self.number(&raw.tid) };
        let process = self
            .processes
            .entry(key.pid)
            .or_insert_with(|| raw.pid.as_str().unwrap_or("process").into());
        let new =
            || Thread { key, os_id: raw.tid.as_u64(), name: raw.tid.as_str().map(String::from) };
        let thread = self.threads.entry(key).or_insert_with(new);
        let by_id = || Link::Id(key.pid, format!("{}{}{}", raw.cat, raw.id, raw.id2).into());
        let (shape, part) = match (&*raw.ph, raw.name(), raw.args["name"].as_str()) {
            ("M", "process_name", Some(name)) => return *process = name.into(),
            ("M", "thread_name", Some(name)) => return thread.name = Some(name.into()),
            ("X", ..) => (Shape::Nested, Part::Whole),
            ("B", ..) => (Shape::Nested, Part::Beginning(Link::Thread(key))),
            ("E", ..) => (Shape::Nested, Part::End(Link::Thread(key))),
            ("b" | "S", ..) => (Shape::StartEnd, Part::Beginning(by_id())),
            ("e" | "F", ..) => (Shape::StartEnd, Part::End(by_id())),
            ("i" | "I" | "R" | "n", ..) => (Shape::Mark, Part::Whole),
            ("C", ..) => (Shape::Counter, Part::Whole),
            _ => return,
        };
        let began = MIDDLE.saturating_add_signed(nanos(&raw.ts).unwrap_or_default());
        let duration = nanos(&raw.dur).filter(|_| raw.ph == "X").and_then(|n| n.try_into().ok());
        let item = Item {
            shape,
            thread: key,
            began,
            ended: duration.map_or(NEVER, |nanos| began.saturating_add(nanos)),
            name: raw.name().into(),
            category: raw.cat.as_str().filter(|text| !text.is_empty()).map(Box::from),
            args: raw.args().map(|(name, value)| (name.into(), value)).collect(),
        };
        self.events.push((part, item));
    }

    /// The earliest event happens at `zero`.
    pub fn send(mut self, zero: Time, receiver: &mut Receiver<'_>) {
        let mut items = pair(self.events);
        let first = items.first().map_or(0, |item| item.began);
        for time in items.iter_mut().flat_map(|item| [&mut item.began, &mut item.ended]) {
            *time = if *time == NEVER { NEVER } else { zero.saturating_add(*time - first) };
        }
        // The earliest comes first. One that has no events would only add to the wall time.
        for item in &items {
            let pid = item.thread.pid;
            if let Some(name) = self.processes.remove(&pid) {
                receiver.process(
                    Process {
                        revision: REVISION,
                        pid,
                        name,
                        began: item.began,
                        ..Process::default()
                    },
                    false,
                );
            }
        }
        self.threads.into_values().for_each(|thread| receiver.thread(thread));

        items.sort_by_key(|item| (item.thread, item.began, Reverse(item.ended)));
        let mut ids = 0..;
        for of_thread in items.chunk_by(|a, b| a.thread == b.thread) {
            let mut nester = Nester::new(receiver, of_thread[0].thread);
            of_thread.iter().zip(&mut ids).for_each(|(item, id)| nester.add(item, id));
            nester.finish();
        }
        receiver.finish_all();
    }
}

/// Gives each beginning the time and the args of its end. The items are in the order that they began.
fn pair(events: Vec<(Part, Item)>) -> Vec<Item> {
    // A tool writes a whole range when it ends, so of two with the same times the later is outer.
    let mut events = Vec::from_iter(events.into_iter().zip(0_i64..));
    events.sort_by_key(|((part, item), at)| {
        (item.began, if matches!(part, Part::Whole) { -at } else { *at })
    });
    let (mut items, mut open) = (Vec::<Item>::new(), FxHashMap::<Link, Vec<usize>>::default());
    for ((part, item), _) in events {
        match part {
            Part::Whole => items.push(item),
            Part::Beginning(link) => {
                open.entry(link).or_default().push(items.len());
                items.push(item);
            }
            Part::End(link) => {
                let Some(index) = open.get_mut(&link).and_then(Vec::pop) else { continue };
                let range = &mut items[index];
                range.args.retain(|(name, _)| item.args.iter().all(|(later, _)| later != name));
                range.args.extend(item.args);
                range.ended = item.began;
            }
        }
    }
    items
}
