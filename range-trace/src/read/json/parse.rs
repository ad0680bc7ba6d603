//! Hands over the events of a JSON file one at a time, whether it is an array or an object.

use crate::event::Time;
use crate::value::Value;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;
use std::fmt;
use std::io::{self, Read};

/// The phases of ranges, marks and samples.
const TIMED: [&str; 12] = ["B", "E", "X", "b", "e", "S", "F", "i", "I", "R", "n", "C"];

/// An event. Other tools write numbers as text, and ids as either.
#[derive(Deserialize)]
#[serde(expecting = "a trace event")]
pub struct Raw {
    #[serde(default)]
    pub ph: String,
    #[serde(default)]
    pub name: Json,
    #[serde(default)]
    pub cat: Json,
    #[serde(default)]
    pub ts: Json,
    #[serde(default)]
    pub dur: Json,
    #[serde(default)]
    pub pid: Json,
    #[serde(default)]
    pub tid: Json,
    #[serde(default)]
    pub id: Json,
    #[serde(default)]
    pub id2: Json,
    pub template: Option<String>,
    /// The name of the range that a note is about.
    #[serde(default)]
    pub range: Json,
    #[serde(default)]
    pub args: Json,
}

impl Raw {
    pub fn name(&self) -> &str {
        self.name.as_str().unwrap_or_default()
    }

    pub fn args(&self) -> impl Iterator<Item = (&str, Value)> {
        self.args.as_object().into_iter().flatten().map(|(name, json)| (&**name, value(json)))
    }
}

/// From microseconds.
pub fn nanos(json: &Json) -> Option<i64> {
    let micros = json.as_f64().or_else(|| json.as_str()?.trim().parse().ok())?;
    Some(
        (micros.trunc() as i64)
            .saturating_mul(1000)
            .saturating_add((micros.fract() * 1e3).round() as i64),
    )
}

pub fn after(zero: Time, json: &Json) -> Time {
    zero.saturating_add_signed(nanos(json).unwrap_or_default().max(0))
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

/// A file that stops before its last bracket is an `UnexpectedEof`.
pub fn for_each(bytes: impl Read, each: &mut dyn FnMut(Raw)) -> io::Result<()> {
    let mut deserializer = serde_json::Deserializer::from_reader(bytes);
    Ok(Events(each).deserialize(&mut deserializer).and_then(|()| deserializer.end())?)
}

struct Events<'a>(&'a mut dyn FnMut(Raw));

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of trace events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        let (mut is_empty, mut has_phase) = (true, false);
        while let Some(event) = events.next_element::<Raw>()? {
            (is_empty, has_phase) = (false, has_phase || !event.ph.is_empty());
            if TIMED.contains(&&*event.ph) && nanos(&event.ts).is_none() {
                return Err(de::Error::custom(format_args!(
                    "an event's \"ts\" is {}, which is no time,",
                    event.ts
                )));
            }
            self.0(event);
        }
        if is_empty || has_phase {
            Ok(())
        } else {
            Err(de::Error::custom("no element has the \"ph\" of a trace event,"))
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut has_events = false;
        while let Some(key) = object.next_key::<String>()? {
            if key == "traceEvents" {
                object.next_value_seed(Events(self.0))?;
                has_events = true;
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        if has_events { Ok(()) } else { Err(de::Error::missing_field("traceEvents")) }
    }
}
