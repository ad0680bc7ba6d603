//! Copies another tool's events into a merged JSON file, with all their keys.
//!
//! Only what would clash with the other files changes: the times, the ids of processes, and the ids
//! that pair events across processes.

use super::clock::{BASE, CLOCK, Clock, shifted};
use super::event::{Numbers, nanos, parse};
use crate::event::Time;
use crate::read::receiver::Receiver;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

/// The phases in which `id` pairs events: those of flows and of async ranges.
const PAIRED: [&str; 10] = ["s", "t", "f", "b", "e", "n", "S", "T", "p", "F"];

/// The name of the `M` event whose args are the keys that the file had beside its events.
const HEADER: &str = "range_trace_header";

type Object = BTreeMap<String, Box<RawValue>>;

pub struct Copier {
    clock: Clock,
    zero: Time,
    numbers: Numbers,
    /// From this file's to the merged file's.
    pids: BTreeMap<u32, u32>,
    ids: FxHashMap<String, String>,
    header: Object,
}

fn raw(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).expect("every key is a string")
}

/// A value that was parsed from `text`. It keeps every digit, unless it has to be written anew to be JSON.
fn copy(value: ast::Value<'_>, text: &str) -> Box<RawValue> {
    RawValue::from_string(value.text(text).into()).unwrap_or_else(|_| raw(Json::from(value)))
}

fn get(event: &Object, key: &str) -> Json {
    event.get(key).and_then(|value| serde_json::from_str(value.get()).ok()).unwrap_or_default()
}

fn write(event: impl Serialize, time: Option<Time>, receiver: &mut Receiver<'_>) {
    receiver.sink.json_file().into_iter().for_each(|file| file.copy(raw(&event).get(), time));
}

impl Copier {
    pub fn new(clock: Clock, zero: Time) -> Self {
        let (numbers, pids, ids, header) = Default::default();
        Self { clock, zero, numbers, pids, ids, header }
    }

    pub fn add_key(&mut self, key: &str, text: &str) {
        if key != BASE {
            let value = parse(text).map_or_else(|_| raw(text), |value| copy(value, text));
            self.header.insert(key.into(), value);
        }
    }

    /// `event` was parsed from `text`.
    pub fn add(
        &mut self,
        event: Vec<ast::ObjectProp<'_>>,
        text: &str,
        receiver: &mut Receiver<'_>,
    ) {
        let mut event = Object::from_iter(
            event.into_iter().map(|one| (one.name.into_string(), copy(one.value, text))),
        );
        if get(&event, "name") == CLOCK {
            return;
        }
        let pid = self.pid(&get(&event, "pid"), receiver);
        event.insert("pid".into(), raw(pid));
        if receiver.is_one_of_several {
            self.renumber(&mut event, receiver);
        }
        let time = event.get("ts").and_then(|ts| nanos(ts.get()));
        time.and_then(|_| event.remove("ts"));
        receiver.events += 1;
        write(event, time.map(|nanos| shifted(nanos, self.clock.shift(self.zero))), receiver);
    }

    fn pid(&mut self, own: &Json, receiver: &mut Receiver<'_>) -> u32 {
        let number = self.numbers.of(own) as u32;
        if let Some(&pid) = self.pids.get(&number) {
            return pid;
        }
        let pid = receiver.add_pid(number);
        if self.pids.is_empty() {
            let began = self.clock.began();
            let args = json!({ "unix_ns": began.map(|began| began.to_string()) });
            write(
                json!({ "ph": "M", "name": CLOCK, "pid": pid, "args": args }),
                began.or(Some(self.zero)),
                receiver,
            );
        }
        if own.is_string() {
            write(
                json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": own } }),
                None,
                receiver,
            );
        }
        self.pids.insert(number, pid);
        pid
    }

    /// Every rank of a job counts its flows from one.
    fn renumber(&mut self, event: &mut Object, receiver: &mut Receiver<'_>) {
        let is_paired = PAIRED.iter().any(|phase| get(event, "ph") == *phase);
        for key in ["bind_id", "id", "id2"].into_iter().filter(|key| is_paired || *key == "bind_id")
        {
            let mut value = get(event, key);
            let id = if key == "id2" { value.get_mut("global") } else { Some(&mut value) };
            let Some(id) = id.filter(|id| !id.is_null()) else { continue };
            let new = self.ids.entry(id.to_string()).or_insert_with(|| {
                receiver.last_id += 1;
                // No flow of ours has these high bits.
                format!("{:#x}", 0x7FFF << 48 | receiver.last_id)
            });
            *id = new.as_str().into();
            event.insert(key.into(), raw(value));
        }
    }

    pub fn finish(self, receiver: &mut Receiver<'_>) {
        if let Some(pid) = self.pids.values().next().filter(|_| !self.header.is_empty()) {
            let keys = [
                ("ph", raw("M")),
                ("name", raw(HEADER)),
                ("pid", raw(pid)),
                ("args", raw(self.header)),
            ];
            write(BTreeMap::from(keys), None, receiver);
        }
    }
}
