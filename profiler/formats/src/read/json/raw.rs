//! One event of a JSON file, parsed.

use crate::read::record::list_of;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use range_report::event::Value;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use std::cell::OnceCell;
use std::fmt::Display;

/// The phases of ranges, marks and samples.
const TIMED: [&str; 12] = ["B", "E", "X", "b", "e", "S", "F", "i", "I", "R", "n", "C"];

/// Ids that are text, such as `"stream 7"`, get numbers from here up.
const FIRST_MADE_UP_ID: u64 = 1 << 30;

/// The keys of an event. Most are left as JSON, because other tools write an id as a number or as
/// text.
#[derive(Default)]
pub struct Raw<'a> {
    pub ph: String,
    pub name: Json,
    pub cat: Json,
    /// `ts` and `dur`, in nanoseconds.
    pub nanos: Option<i64>,
    pub lasted: Option<i64>,
    pub pid: Json,
    pub tid: Json,
    pub id: Json,
    pub id2: Json,
    pub template: Json,
    /// The name of the range that a note is about.
    pub range: Json,
    /// The args as they are in the file. They are converted only if [`args`](Self::args) is called.
    pub args_text: &'a str,
    parsed_args: Option<&'a ast::Value<'a>>,
    args: OnceCell<Json>,
}

/// Parses one value of a file. It takes what other tools write beyond JSON, such as Python's `NaN`.
pub fn parse(text: &str) -> Result<ast::Value<'_>, String> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let no_json = |cause: &dyn Display| format!("`{text:.80}` is no JSON ({cause})");
    parsed.map_err(|error| no_json(error.kind()))?.value.ok_or_else(|| no_json(&"a comment"))
}

/// The keys and values of an event. The error says why the value is no event.
pub fn properties(event: ast::Value<'_>) -> Result<Vec<ast::ObjectProp<'_>>, String> {
    match event {
        ast::Value::Object(event) if event.get_string("ph").is_some() => Ok(event.properties),
        _ => Err("an element lacks the \"ph\" of a trace event".into()),
    }
}

impl<'a> Raw<'a> {
    /// `event` was parsed from `text`. The error says what is wrong with it.
    pub fn new(event: &'a [ast::ObjectProp<'a>], text: &'a str) -> Result<Self, String> {
        let mut raw = Self::default();
        let [mut ts, mut dur] = ["missing"; 2];
        for ast::ObjectProp { name, value, .. } in event {
            let json = || Json::from(value.clone());
            match name.as_str() {
                "ph" => raw.ph.extend(value.as_string_lit().map(|phase| &*phase.value)),
                "name" => raw.name = json(),
                "cat" => raw.cat = json(),
                "ts" => ts = value.text(text),
                "dur" => dur = value.text(text),
                "pid" => raw.pid = json(),
                "tid" => raw.tid = json(),
                "id" => raw.id = json(),
                "id2" => raw.id2 = json(),
                "template" => raw.template = json(),
                "range" => raw.range = json(),
                "args" => (raw.args_text, raw.parsed_args) = (value.text(text), Some(value)),
                _ => {}
            }
        }
        raw.nanos = nanos(ts);
        raw.lasted = nanos(dur);
        let no_time = |key, found| {
            Err(format!("the {key:?} of {:?} is {found}, which is no time", raw.name()))
        };
        match &*raw.ph {
            phase if TIMED.contains(&phase) && raw.nanos.is_none() => no_time("ts", ts),
            "X" if raw.lasted.is_none() => no_time("dur", dur),
            _ => Ok(raw),
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_str().unwrap_or_default()
    }

    pub fn args(&self) -> &Json {
        self.args.get_or_init(|| self.parsed_args.cloned().map(Json::from).unwrap_or_default())
    }

    pub fn names_process(&self) -> bool {
        self.ph == "M" && self.name() == "process_name"
    }
}

/// The name and the value of each member of `args`.
pub fn args_of(args: &Json) -> impl Iterator<Item = (&str, Value)> {
    args.as_object().into_iter().flatten().map(|(name, json)| (&**name, value(json)))
}

/// Turns microseconds into nanoseconds. A float has too few digits for a time since 1970, so only
/// the fraction is parsed as one.
pub fn nanos(micros: &str) -> Option<i64> {
    let text = micros.trim_matches(['"', ' ']);
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let Some(whole) = whole.parse::<i64>().ok().filter(|_| !fraction.contains(['e', 'E'])) else {
        let micros = text.parse::<f64>().ok().filter(|micros| micros.is_finite())?;
        return Some((micros * 1e3).round() as i64);
    };
    let fraction = if fraction.is_empty() { 0.0 } else { fraction.parse::<f64>().ok()? * 1e3 };
    let fraction = if text.starts_with('-') { -fraction } else { fraction };
    Some(whole.saturating_mul(1000).saturating_add(fraction.round() as i64))
}

fn value(json: &Json) -> Value {
    let typed = match json {
        Json::Bool(is_true) => Some(Value::Bool(*is_true)),
        Json::String(text) => Some(Value::Text(text.clone())),
        Json::Number(n) => n
            .as_u64()
            .map(Value::Unsigned)
            .or(n.as_i64().map(Value::Signed))
            .or(n.as_f64().map(Value::Float)),
        Json::Array(all) => list_of(all.iter().map(value)),
        _ => None,
    };
    typed.unwrap_or_else(|| Value::Text(json.to_string()))
}

/// Gives each `pid` or `tid` a number.
#[derive(Default)]
pub struct Numbers(FxHashMap<String, u64>);

impl Numbers {
    pub fn of(&mut self, id: &Json) -> u64 {
        let given = id.as_u64().or_else(|| id.as_str()?.parse().ok()).or(id.is_null().then_some(0));
        let next = FIRST_MADE_UP_ID + self.0.len() as u64;
        given.unwrap_or_else(|| *self.0.entry(id.to_string()).or_insert(next))
    }
}
