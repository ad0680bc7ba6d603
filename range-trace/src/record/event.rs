//! One event in Chrome's Trace Event format.

use super::chunk::Details;
use range_core::Payload;
use range_core::backend::Metadata;
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Phase {
    Push,
    Pop,
    Start(u64),
    End(u64),
    Mark,
}

pub struct Event<'a> {
    pub phase: Phase,
    pub site: &'a Metadata,
    pub details: &'a Details<'a>,
    pub process: u32,
    pub thread: u64,
    /// Since the recording began.
    pub time: Duration,
}

impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { phase, site, details, .. } = *self;
        let (letter, opens) = match phase {
            Phase::Push => ("B", true),
            Phase::Pop => ("E", false),
            Phase::Start(_) => ("b", true),
            Phase::End(_) => ("e", false),
            Phase::Mark => ("i", true),
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("ph", letter)?;
        // Some viewers pair an end with its beginning by name and category.
        map.serialize_entry("name", details.name.unwrap_or(site.name()))?;
        map.serialize_entry("cat", site.domain().unwrap_or("default"))?;
        map.serialize_entry("ts", &(self.time.as_nanos() as u64 as f64 / 1e3))?;
        map.serialize_entry("pid", &self.process)?;
        map.serialize_entry("tid", &self.thread)?;
        match phase {
            Phase::Start(id) | Phase::End(id) => map.serialize_entry("id", &id)?,
            Phase::Mark => map.serialize_entry("s", "t")?,
            Phase::Push | Phase::Pop => {}
        }
        let has_text = site.domain().or(site.category()).is_some() || !details.args.is_empty();
        if opens && (has_text || details.payload.is_some()) {
            map.serialize_entry("args", &Args(self))?;
        }
        map.end()
    }
}

struct Args<'a>(&'a Event<'a>);

impl Serialize for Args<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Event { site, details, .. } = self.0;
        let mut map = serializer.serialize_map(None)?;
        for (key, text) in [("domain", site.domain()), ("category", site.category())] {
            if let Some(text) = text {
                map.serialize_entry(key, text)?;
            }
        }
        match details.payload {
            None => {}
            Some(Payload::Unsigned(n)) => map.serialize_entry("payload", &n)?,
            Some(Payload::Signed(n)) => map.serialize_entry("payload", &n)?,
            Some(Payload::Float(n)) if n.is_finite() => map.serialize_entry("payload", &n)?,
            // JSON has no such number.
            Some(Payload::Float(n)) => map.serialize_entry("payload", &n.to_string())?,
        }
        for (name, value) in &details.args {
            match *name {
                "domain" | "category" | "payload" => {
                    map.serialize_entry(&format!("arg {name}"), value)?
                }
                _ => map.serialize_entry(name, value)?,
            }
        }
        map.end()
    }
}
