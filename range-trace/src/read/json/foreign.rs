//! Reads other tools' JSON. Its events may come in any order, so all are kept and sorted.

use super::clock::{Clock, shifted};
use super::event::{Numbers, Raw};
use super::nest::{self, Item, NEVER, Shape};
use crate::event::{Process, REVISION, State, Thread, ThreadKey, Time};
use crate::read::receiver::Receiver;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Until all are read, times count from here, because a tool's may be negative.
const MIDDLE: Time = 1 << 62;

#[derive(Default)]
pub struct Foreign {
    numbers: Numbers,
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

/// What an end shares with its beginning. An async one shares its name too, if it has any.
#[derive(Eq, Hash, PartialEq)]
enum Link {
    Thread(ThreadKey),
    /// The category and the id, with the process unless the id holds across processes.
    Id(Box<str>),
}

impl Foreign {
    pub fn has_process(&mut self, raw: &Raw) -> bool {
        self.processes.contains_key(&(self.numbers.of(&raw.pid) as u32))
    }

    pub fn add(&mut self, raw: &Raw, receiver: &mut Receiver<'_>) {
        let key =
            ThreadKey { pid: self.numbers.of(&raw.pid) as u32, number: self.numbers.of(&raw.tid) };
        let process = self
            .processes
            .entry(key.pid)
            .or_insert_with(|| raw.pid.as_str().unwrap_or("process").into());
        let new =
            || Thread { key, os_id: raw.tid.as_u64(), name: raw.tid.as_str().map(String::from) };
        let thread = self.threads.entry(key).or_insert_with(new);
        let by_id = || {
            let id = match (raw.id2.get("local"), raw.id2.get("global")) {
                (Some(local), _) => format!("{local} in {}", key.pid),
                (None, global) => global.unwrap_or(&raw.id).to_string(),
            };
            Link::Id(format!("{}{id}", raw.cat).into())
        };
        let (shape, part) = match (&*raw.ph, raw.name(), raw.args["name"].as_str()) {
            ("M", "process_name", Some(name)) => return *process = name.into(),
            ("M", "thread_name", Some(name)) => return thread.name = Some(name.into()),
            ("M", ..) => return,
            ("X", ..) => (Shape::Nested, Part::Whole),
            ("B", ..) => (Shape::Nested, Part::Beginning(Link::Thread(key))),
            ("E", ..) => (Shape::Nested, Part::End(Link::Thread(key))),
            ("b" | "S", ..) => (Shape::StartEnd, Part::Beginning(by_id())),
            ("e" | "F", ..) => (Shape::StartEnd, Part::End(by_id())),
            ("i" | "I" | "R" | "n", ..) => (Shape::Mark, Part::Whole),
            ("C", ..) => (Shape::Counter, Part::Whole),
            _ => return receiver.unknown += 1,
        };
        let began = MIDDLE.saturating_add_signed(raw.nanos.unwrap_or_default());
        let duration = raw.lasted.filter(|_| raw.ph == "X").and_then(|n| n.try_into().ok());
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

    /// Its processes get no finish unless the file `is_whole`.
    pub fn send(mut self, clock: Clock, zero: Time, is_whole: bool, receiver: &mut Receiver<'_>) {
        let mut items = pair(self.events, receiver);
        let shift = clock.shift(zero);
        let times = items.iter_mut().flat_map(|item| [&mut item.began, &mut item.ended]);
        for time in times.filter(|time| **time != NEVER) {
            *time = shifted(time.wrapping_sub(MIDDLE) as i64, shift);
        }
        let mut pids = Vec::new();
        for pid in items.iter().map(|item| item.thread.pid) {
            let Some(name) = self.processes.remove(&pid) else { continue };
            let process = Process {
                revision: REVISION,
                pid,
                name,
                began: items[0].began,
                has_wall_clock: clock.began().is_some(),
                shares_clock: !pids.is_empty(),
                ..Process::default()
            };
            receiver.process(process, false);
            pids.push(pid);
        }
        // The processes that are left have had no events.
        let threads = self
            .threads
            .into_values()
            .filter(|thread| !self.processes.contains_key(&thread.key.pid));
        threads.for_each(|thread| receiver.thread(thread));
        nest::send(items, receiver);
        pids.into_iter()
            .filter(|_| is_whole)
            .for_each(|pid| receiver.state(pid, State::Finished, 0));
    }
}

/// Gives each beginning the time and the args of its end. The items are in the order that they began.
fn pair(events: Vec<(Part, Item)>, receiver: &mut Receiver<'_>) -> Vec<Item> {
    // A tool writes a whole range when it ends, so of two with the same times the later is outer.
    let mut events = Vec::from_iter(events.into_iter().zip(0_i64..));
    events.sort_unstable_by_key(|((part, item), at)| {
        (item.began, if matches!(part, Part::Whole) { -at } else { *at })
    });
    let mut items = Vec::<Item>::new();
    let mut open = FxHashMap::<Link, Vec<usize>>::default();
    for ((part, item), _) in events {
        match part {
            Part::Whole => items.push(item),
            Part::Beginning(link) => {
                open.entry(link).or_default().push(items.len());
                items.push(item);
            }
            Part::End(link) => {
                let is_any = matches!(link, Link::Thread(_)) || item.name.is_empty();
                let all = open.entry(link).or_default();
                let Some(at) =
                    all.iter().rposition(|&index| is_any || items[index].name == item.name)
                else {
                    receiver.skip_odd(format_args!("an end of {:?} has no beginning", item.name));
                    continue;
                };
                let range = &mut items[all.remove(at)];
                range.args.retain(|(name, _)| item.args.iter().all(|(later, _)| later != name));
                range.args.extend(item.args);
                range.ended = item.began;
            }
        }
    }
    items
}
