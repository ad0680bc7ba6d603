//! Reads other tools' JSON. Its events may come in any order, so all are kept and sorted.

use super::parse::{Raw, nanos};
use crate::event::{Process, Thread, ThreadKey, Time};
use crate::format::receiver::{Phase, Receiver, Stored};
use crate::value::Value;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Tools round their times, so a range may outlast the one around it by this many nanoseconds.
const ROUNDING: i64 = 1000;

/// Ids that are text, such as `"stream 7"`, get numbers from here up.
const FIRST_MADE_UP_ID: u64 = 1 << 30;

#[derive(Default)]
pub struct Foreign {
    made_up_ids: FxHashMap<String, u64>,
    processes: BTreeMap<u32, String>,
    threads: BTreeMap<ThreadKey, Thread>,
    items: Vec<Item>,
}

struct Item {
    /// The format's letter for it.
    phase: u8,
    thread: ThreadKey,
    began: i64,
    /// `i64::MAX` until its end is found.
    ended: i64,
    name: Box<str>,
    category: Option<Box<str>>,
    /// What pairs the ends of a start/end range, with the process and the category.
    id: Box<str>,
    args: Vec<(Box<str>, Value)>,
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
        let phase = match (&*raw.ph, raw.name(), raw.args["name"].as_str()) {
            ("M", "process_name", Some(name)) => return *process = name.into(),
            ("M", "thread_name", Some(name)) => return thread.name = Some(name.into()),
            ("S", ..) => b'b',
            ("F", ..) => b'e',
            ("I" | "R" | "n", ..) => b'i',
            ("B" | "E" | "X" | "b" | "e" | "i" | "C", ..) => raw.ph.as_bytes()[0],
            _ => return,
        };
        let Some(began) = nanos(&raw.ts) else { return };
        let duration = nanos(&raw.dur).filter(|&nanos| phase == b'X' && nanos >= 0);
        self.items.push(Item {
            phase,
            thread: key,
            began,
            ended: duration.map_or(i64::MAX, |nanos| began.saturating_add(nanos)),
            name: raw.name().into(),
            category: raw.cat.as_str().filter(|text| !text.is_empty()).map(Box::from),
            id: if matches!(phase, b'b' | b'e') {
                format!("{}{}", raw.id, raw.id2).into()
            } else {
                "".into()
            },
            args: raw.args().map(|(name, value)| (name.into(), value)).collect(),
        });
    }

    /// Gives each beginning the time and the args of its end.
    fn pair(&mut self) {
        self.items.sort_by_key(|item| item.began);
        let mut open = FxHashMap::<_, Vec<usize>>::default();
        for at in 0..self.items.len() {
            let Item { phase, thread, began, category, id, .. } = &self.items[at];
            let (phase, time) = (*phase, *began);
            let stack = match phase {
                b'B' | b'E' => open.entry((*thread, None)),
                b'b' | b'e' => open.entry((
                    ThreadKey { number: 0, ..*thread },
                    Some((category.clone(), id.clone())),
                )),
                _ => continue,
            };
            if matches!(phase, b'B' | b'b') {
                stack.or_default().push(at);
            } else if let Some(beginning) = stack.or_default().pop() {
                let args = std::mem::take(&mut self.items[at].args);
                let item = &mut self.items[beginning];
                item.args.retain(|(name, _)| args.iter().all(|(later, _)| later != name));
                item.args.extend(args);
                item.ended = time;
            }
        }
        self.items.retain(|item| !matches!(item.phase, b'E' | b'e'));
    }

    /// The earliest event happens at `zero`.
    pub fn send(mut self, zero: Time, receiver: &mut Receiver<'_>) {
        self.pair();
        let first = self.items.first().map_or(0, |item| item.began);
        let time = |nanos: i64| zero.saturating_add(nanos.abs_diff(first));
        for (pid, name) in self.processes {
            // Tools describe processes that have no events, which would add to the wall time.
            if let Some(item) = self.items.iter().find(|item| item.thread.pid == pid) {
                receiver.process(Process {
                    pid,
                    name,
                    began: time(item.began),
                    ..Process::default()
                });
            }
        }
        self.threads.into_values().for_each(|thread| receiver.thread(thread));

        // A tool writes a whole range when it ends, so of two with the same times the later is outer.
        let mut items = Vec::from_iter(self.items.into_iter().zip(0_i64..));
        items.sort_by_key(|(item, at)| {
            (
                item.thread,
                item.began,
                Reverse(item.ended),
                if item.phase == b'X' { -at } else { *at },
            )
        });
        for of_thread in items.chunk_by(|a, b| a.0.thread == b.0.thread) {
            let (thread, mut ends) = (of_thread[0].0.thread, Vec::new());
            let pop_until = |ends: &mut Vec<i64>, limit, receiver: &mut Receiver<'_>| {
                while let Some(end) = ends.pop_if(|end| *end <= limit) {
                    receiver.event(Phase::Pop, thread, time(end), Stored::default());
                }
            };
            for (item, at) in of_thread {
                pop_until(&mut ends, item.began, receiver);
                let args = item.args.iter().map(|(name, value)| (&**name, value.clone())).collect();
                let stored = Stored {
                    name: &item.name,
                    category: item.category.as_deref(),
                    args,
                    ..Stored::default()
                };
                // One that the last range outlasts only by rounding is that one's sibling.
                while let Some(end) = ends.pop_if(|end| {
                    item.ended.saturating_sub(*end) > ROUNDING
                        && end.saturating_sub(item.began) <= ROUNDING
                        && matches!(item.phase, b'B' | b'X')
                }) {
                    receiver.event(
                        Phase::Pop,
                        thread,
                        time(end.min(item.began)),
                        Stored::default(),
                    );
                }
                let outer_end = ends.last().copied().unwrap_or(i64::MAX);
                match item.phase {
                    b'i' => receiver.event(Phase::Mark, thread, time(item.began), stored),
                    b'C' => send_samples(&stored, thread, time(item.began), receiver),
                    b'B' | b'X' if item.ended.saturating_sub(outer_end) <= ROUNDING => {
                        receiver.event(Phase::Push, thread, time(item.began), stored);
                        ends.push(item.ended.min(outer_end));
                    }
                    // A range that overlaps the one before it can't nest.
                    _ => {
                        receiver.event(Phase::Start(*at as u64), thread, time(item.began), stored);
                        if item.ended < i64::MAX {
                            receiver.event(
                                Phase::End(*at as u64),
                                thread,
                                time(item.ended),
                                Stored::default(),
                            );
                        }
                    }
                }
            }
            pop_until(&mut ends, i64::MAX - 1, receiver);
        }
    }
}

/// Each arg of a counter is a series.
fn send_samples(stored: &Stored<'_>, thread: ThreadKey, time: Time, receiver: &mut Receiver<'_>) {
    for (series, value) in &stored.args {
        let name = if *series == "value" {
            stored.name.into()
        } else {
            format!("{} {series}", stored.name)
        };
        let args = vec![("payload", value.clone())];
        receiver.event(
            Phase::Sample,
            thread,
            time,
            Stored { name: &name, args, ..Stored::default() },
        );
    }
}
