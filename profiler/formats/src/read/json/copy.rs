//! Copies another tool's events into a merged JSON file, with all their keys.
//!
//! Only what would clash with the other files changes: the times, the ids of processes, and the ids
//! that pair events across processes.

use super::clock::{BASE, CLOCK, Clock, shifted};
use super::raw::{Numbers, nanos, parse};
use crate::read::decoder::Decoder;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use range_report::event::{Event, EventKind, ThreadKey, Time};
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
    /// Each maps the ids in this file to those in the merged file.
    pids: BTreeMap<u32, u32>,
    ids: FxHashMap<String, String>,
    header: Object,
}

fn raw(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).expect("every key is a string")
}

/// Copies a value that was parsed from `text`. It keeps every digit, unless it is no valid JSON and
/// has to be written anew.
fn copy(value: &ast::Value<'_>, text: &str) -> Box<RawValue> {
    RawValue::from_string(value.text(text).into())
        .unwrap_or_else(|_| raw(Json::from(value.clone())))
}

fn get(event: &Object, key: &str) -> Json {
    event.get(key).and_then(|value| serde_json::from_str(value.get()).ok()).unwrap_or_default()
}

fn write(event: impl Serialize, time: Option<Time>, decoder: &mut Decoder<'_>) {
    let json = raw(&event);
    let kind = EventKind::Foreign { json: json.get(), has_time: time.is_some() };
    decoder.sink.event(&Event::new(kind, ThreadKey::default(), time.unwrap_or_default()));
}

impl Copier {
    pub fn new(clock: Clock, zero: Time) -> Self {
        let (numbers, pids, ids, header) = Default::default();
        Self { clock, zero, numbers, pids, ids, header }
    }

    pub fn add_key(&mut self, key: &str, text: &str) {
        if key != BASE {
            let value = parse(text).map_or_else(|_| raw(text), |value| copy(&value, text));
            self.header.insert(key.into(), value);
        }
    }

    /// `event` was parsed from `text`.
    pub fn add(&mut self, event: &[ast::ObjectProp<'_>], text: &str, decoder: &mut Decoder<'_>) {
        let members = event.iter().map(|one| (one.name.as_str().into(), copy(&one.value, text)));
        let mut event = Object::from_iter(members);
        if get(&event, "name") == CLOCK {
            return;
        }
        let pid = self.pid(&get(&event, "pid"), decoder);
        event.insert("pid".into(), raw(pid));
        if decoder.is_one_of_several {
            self.renumber(&mut event, decoder);
        }
        let time = event.get("ts").and_then(|ts| nanos(ts.get()));
        time.and_then(|_| event.remove("ts"));
        decoder.faults.good += 1;
        write(event, time.map(|nanos| shifted(nanos, self.clock.shift(self.zero))), decoder);
    }

    fn pid(&mut self, own: &Json, decoder: &mut Decoder<'_>) -> u32 {
        let number = self.numbers.of(own) as u32;
        if let Some(&pid) = self.pids.get(&number) {
            return pid;
        }
        let pid = decoder.unique_pid(number);
        if self.pids.is_empty() {
            let began = self.clock.began();
            let args = json!({ "unix_ns": began.map(|began| began.to_string()) });
            write(
                json!({ "ph": "M", "name": CLOCK, "pid": pid, "args": args }),
                began.or(Some(self.zero)),
                decoder,
            );
        }
        if own.is_string() {
            write(
                json!({ "ph": "M", "name": "process_name", "pid": pid, "args": { "name": own } }),
                None,
                decoder,
            );
        }
        self.pids.insert(number, pid);
        pid
    }

    /// Gives flows and async ranges ids of their own, because every rank of a job counts its ids
    /// from one.
    fn renumber(&mut self, event: &mut Object, decoder: &mut Decoder<'_>) {
        let is_paired = PAIRED.iter().any(|phase| get(event, "ph") == *phase);
        for key in ["bind_id", "id", "id2"].into_iter().filter(|key| is_paired || *key == "bind_id")
        {
            let mut value = get(event, key);
            let id = if key == "id2" { value.get_mut("global") } else { Some(&mut value) };
            let Some(id) = id.filter(|id| !id.is_null()) else { continue };
            let new = self.ids.entry(id.to_string()).or_insert_with(|| {
                decoder.foreign_ids += 1;
                // No flow of ours has these high bits.
                format!("{:#x}", 0x7FFF << 48 | decoder.foreign_ids)
            });
            *id = new.as_str().into();
            event.insert(key.into(), raw(value));
        }
    }

    pub fn finish(self, decoder: &mut Decoder<'_>) {
        if let Some(pid) = self.pids.values().next().filter(|_| !self.header.is_empty()) {
            let keys = [
                ("ph", raw("M")),
                ("name", raw(HEADER)),
                ("pid", raw(pid)),
                ("args", raw(self.header)),
            ];
            write(BTreeMap::from(keys), None, decoder);
        }
    }
}
