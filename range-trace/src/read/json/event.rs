//! One event of a JSON file.

use crate::value::Value;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;
use serde_json_lenient::value::RawValue;

/// The phases of ranges, marks and samples.
const TIMED: [&str; 12] = ["B", "E", "X", "b", "e", "S", "F", "i", "I", "R", "n", "C"];

/// Ids that are text, such as `"stream 7"`, get numbers from here up.
const FIRST_MADE_UP_ID: u64 = 1 << 30;

/// Other tools write numbers as text, and ids as either.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a trace event")]
pub struct Raw<'a> {
    pub ph: String,
    pub name: Json,
    pub cat: Json,
    #[serde(borrow)]
    ts: Option<&'a RawValue>,
    #[serde(borrow)]
    dur: Option<&'a RawValue>,
    /// Those two in nanoseconds.
    #[serde(skip)]
    pub nanos: Option<i64>,
    #[serde(skip)]
    pub lasted: Option<i64>,
    pub pid: Json,
    pub tid: Json,
    pub id: Json,
    pub id2: Json,
    pub template: Json,
    /// The name of the range that a note is about.
    pub range: Json,
    pub args: Json,
}

impl<'a> Raw<'a> {
    /// The error says what is wrong with it.
    pub fn parse(text: &'a RawValue) -> Result<Self, String> {
        let mut raw: Self =
            serde_json_lenient::from_str_lenient(text.get()).map_err(|error| error.to_string())?;
        raw.nanos = raw.ts.and_then(nanos);
        raw.lasted = raw.dur.and_then(nanos);
        let no_time = |key, found: Option<&RawValue>| {
            let found = found.map_or("missing", RawValue::get);
            Err(format!("the {key:?} of {:?} is {found}, which is no time", raw.name()))
        };
        match &*raw.ph {
            "" => Err("an element lacks the \"ph\" of a trace event".into()),
            phase if TIMED.contains(&phase) && raw.nanos.is_none() => no_time("ts", raw.ts),
            "X" if raw.lasted.is_none() => no_time("dur", raw.dur),
            _ => Ok(raw),
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_str().unwrap_or_default()
    }

    pub fn args(&self) -> impl Iterator<Item = (&str, Value)> {
        self.args.as_object().into_iter().flatten().map(|(name, json)| (&**name, value(json)))
    }

    /// Whether it begins the events of a process that range-trace recorded.
    pub fn is_our_process(&self) -> bool {
        self.ph == "M" && self.name() == "process_name" && self.args["range_cost_ns"].is_u64()
    }
}

/// From microseconds. A float has too few digits for those since 1970, so it gets only the fraction.
pub fn nanos(micros: &RawValue) -> Option<i64> {
    let text = micros.get().trim_matches(['"', ' ']);
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let Some(whole) = whole.parse::<i64>().ok().filter(|_| !fraction.contains(['e', 'E'])) else {
        return text
            .parse::<f64>()
            .ok()
            .filter(|micros| micros.is_finite())
            .map(|micros| (micros * 1e3).round() as i64);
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
        Json::Array(all) => Value::list(&Vec::from_iter(all.iter().map(value))),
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
