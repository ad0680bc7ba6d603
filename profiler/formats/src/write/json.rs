//! Writes a JSON array with one event on each line.
//!
//! A kill can stop a write at a page boundary, so no event that fits in a page is put across one.
//! The file of a killed process then lacks only the closing bracket, which the format makes
//! optional.

use super::encoder::{self, Arrow, Buffer, End, Entry, Sample, Shape, arrow_id};
use super::v8_profile::Profiles;
use crate::about::About;
use crate::args::{self, Arg};
use crate::json_text;
use range_backend::Payload;
use range_report::event::{Id, NO_VALUES, Site, SiteKind, ThreadKey, Time, Value};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use std::borrow::Cow;

const PAGE: u64 = 4096;

/// The name of the `M` event that is a [`Shape::Note`].
pub const NOTE: &str = "range_trace_note";

/// JSON has no tracks but those of threads, so a GPU's streams get thread numbers from this one up.
pub const FIRST_STREAM: u64 = 1 << 30;

#[derive(Default)]
pub struct Encoder {
    /// When the first process began, which is the zero of `ts`.
    origin: Option<Time>,
    profiles: Profiles,
}

/// Any event that has a site. The field names are the keys of the format.
#[derive(Serialize)]
struct Line<'a, A> {
    ph: &'static str,
    name: &'a str,
    cat: &'a str,
    ts: f64,
    pid: u32,
    tid: u64,
    #[serde(flatten)]
    extra: Option<Extra<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<A>,
}

/// An `M` event that is about a process or a thread.
#[derive(Serialize)]
struct Meta<'a, A> {
    ph: &'static str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    ts: Option<f64>,
    pid: u32,
    tid: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<A>,
}

#[derive(Serialize)]
struct ThreadName<'a> {
    name: &'a str,
    os_tid: Option<u64>,
}

/// The keys that only some kinds of event have.
#[derive(Serialize)]
#[serde(untagged)]
enum Extra<'a> {
    /// An arrow may lead from any slice of a process to a later one with the same `bind_id`.
    Start {
        id2: LocalId,
        bind_id: String,
        flow_out: bool,
    },
    Child {
        bind_id: String,
        flow_in: bool,
    },
    End {
        id2: LocalId,
    },
    Counter {
        id: &'static str,
    },
    Mark {
        s: &'static str,
    },
    Wait {
        dur: f64,
    },
    Launch {
        dur: u8,
        bind_id: String,
        flow_out: bool,
    },
    Work {
        dur: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        bind_id: Option<String>,
        flow_in: bool,
    },
    Flow {
        id: String,
        bp: &'static str,
    },
    Note {
        range: &'a str,
    },
}

fn hexadecimal(arrow: u64) -> String {
    format!("{arrow:#x}")
}

/// A plain `id` would be global to all processes.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum LocalId {
    Local(u64),
}

/// An object with the args that a function gives, or nothing if it gives none.
fn object<'a, I>(args: impl Fn() -> I) -> Option<impl Serialize>
where
    I: Iterator<Item = (&'static str, Arg<'a>)>,
{
    struct Object<F>(F);

    impl<'a, F: Fn() -> I, I: Iterator<Item = (&'static str, Arg<'a>)>> Serialize for Object<F> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(self.0())
        }
    }
    args().next().map(|_| Object(args))
}

impl Encoder {
    fn micros(&self, time: Time) -> f64 {
        time.saturating_sub(self.origin.unwrap_or_default()) as f64 / 1e3
    }

    fn line<'a, A>(
        &self,
        ph: &'static str,
        site: &Site,
        thread: ThreadKey,
        time: Time,
        args: Option<A>,
    ) -> Line<'a, A> {
        let (cat, ThreadKey { pid, number: tid }) = (site.domain.unwrap_or("default"), thread);
        let (name, ts) = (site.name, self.micros(time));
        Line { ph, name, cat, ts, pid, tid, extra: None, template: None, args }
    }
}

/// A counter's sample as a number that Perfetto reads right. `None` if it isn't finite.
fn sample(payload: Payload) -> Option<Value> {
    match payload {
        Payload::Signed(n) => Some(Value::Signed(n)),
        Payload::Unsigned(n) if i64::try_from(n).is_ok() => Some(Value::Unsigned(n)),
        other => Some(other.to_f64()).filter(|n| n.is_finite()).map(Value::Float),
    }
}

fn add(event: &impl Serialize, out: &mut Buffer) {
    add_text(out, |text| json_text::append(event, text));
}

/// Appends an event, after spaces up to the next page if it would lie across two.
fn add_text(out: &mut Buffer, append: impl FnOnce(&mut Vec<u8>)) {
    let (start, room) = (out.bytes.len(), (PAGE - out.file_length() % PAGE) as usize);
    out.bytes.extend(if out.file_length() == 0 { b"[\n" } else { b",\n" });
    append(&mut out.bytes);
    if out.bytes.len() - start > room {
        out.bytes.splice(start..start, std::iter::repeat_n(b' ', room));
    }
}

impl encoder::Encoder for Encoder {
    fn process(&mut self, about: &About, began: Time, out: &mut Buffer) {
        self.origin.get_or_insert(began);
        let (ts, args) = (Some(self.micros(began)), Some(about));
        add(&Meta { ph: "M", name: "process_name", ts, pid: about.os_pid, tid: 0, args }, out);
    }

    fn thread(&mut self, key: ThreadKey, os_id: Option<u64>, name: Option<&str>, out: &mut Buffer) {
        if let Some(name) = name {
            let (ThreadKey { pid, number: tid }, args) =
                (key, Some(ThreadName { name, os_tid: os_id }));
            add(&Meta { ph: "M", name: "thread_name", ts: None, pid, tid, args }, out);
        }
    }

    fn entry(&mut self, entry: &Entry<'_>, out: &mut Buffer) -> Option<u64> {
        let Entry { shape, site, mut thread, time, values, tags, arrow_from } = *entry;
        let (mut name, template) = match &values.name {
            Some(name) => (&**name, Some(site.name)),
            None => (site.name, None),
        };
        if let (Shape::Counter, Some(value)) = (shape, values.payload.and_then(sample)) {
            // Each arg of a counter is a series, so it can have no others.
            let series = object(|| [("value", Arg::Value(Cow::Borrowed(&value)))].into_iter());
            let line = self.line("C", site, thread, time, series);
            let extra = site.domain.map(|id| Extra::Counter { id });
            add(&Line { name, template, extra, ..line }, out);
            return None;
        }
        let bind_id = |id| hexadecimal(arrow_id(entry.thread.pid, id));
        let (ph, extra) = match shape {
            // A wait is one event, which is written when it ends.
            Shape::Push if site.kind == SiteKind::Wait => return None,
            Shape::Push => (
                "B",
                arrow_from.map(|(id, _)| Extra::Child { bind_id: bind_id(id), flow_in: true }),
            ),
            Shape::Start(id) => (
                "b",
                Some(Extra::Start {
                    id2: LocalId::Local(id),
                    bind_id: bind_id(id),
                    flow_out: true,
                }),
            ),
            Shape::Note => ("M", Some(Extra::Note { range: std::mem::replace(&mut name, NOTE) })),
            Shape::Mark | Shape::Counter => ("i", Some(Extra::Mark { s: "t" })),
            Shape::Launch(arrow) => {
                ("X", Some(Extra::Launch { dur: 0, bind_id: hexadecimal(arrow), flow_out: true }))
            }
            Shape::Work(nanos, track, arrow) => {
                thread.number = FIRST_STREAM + track.number;
                self.thread(thread, None, track.new_name().as_deref(), out);
                let (dur, bind_id) = (nanos as f64 / 1e3, arrow.map(hexadecimal));
                ("X", Some(Extra::Work { dur, bind_id, flow_in: arrow.is_some() }))
            }
        };
        // A launch is known by its tag, and there are too many to repeat their domain.
        let own = || args::of_event(site, values).filter(|_| !matches!(shape, Shape::Launch(_)));
        let args = object(|| own().chain(args::of_tags(tags)));
        add(&Line { name, template, extra, ..self.line(ph, site, thread, time, args) }, out);
        if let Shape::Start(id) = shape { Some(id) } else { None }
    }

    fn end(&mut self, end: &End<'_>, out: &mut Buffer) {
        let End { slice, thread, time, recorded, tags } = *end;
        let site = slice.site;
        if site.kind == SiteKind::Wait {
            let extra = Some(Extra::Wait { dur: time.saturating_sub(slice.began) as f64 / 1e3 });
            let args = object(|| args::of_event(site, &NO_VALUES));
            return add(&Line { extra, ..self.line("X", site, thread, slice.began, args) }, out);
        }
        let extra = slice.link.map(|id| Extra::End { id2: LocalId::Local(id) });
        let ph = if extra.is_some() { "e" } else { "E" };
        // Some viewers pair an end with its beginning by name and category.
        let name = slice.name.as_deref().unwrap_or(site.name);
        let args = object(|| args::of_fields(recorded).chain(args::of_tags(tags)));
        add(&Line { name, extra, ..self.line(ph, site, thread, time, args) }, out);
    }

    fn arrow(&mut self, end: Arrow, future: Id, thread: ThreadKey, time: Time, out: &mut Buffer) {
        let ph = if end == Arrow::Tail { "s" } else { "f" };
        let extra = Some(Extra::Flow { id: hexadecimal(arrow_id(thread.pid, future)), bp: "e" });
        let (ts, args) = (self.micros(time), None::<()>);
        let ThreadKey { pid, number: tid } = thread;
        let (name, cat) = ("future", "flow");
        add(&Line { ph, name, cat, ts, pid, tid, extra, template: None, args }, out);
    }

    fn cpu_sample(&mut self, sample: &Sample, out: &mut Buffer) {
        let micros = self.micros(sample.time) as i64;
        self.profiles.add(sample, micros, |event| add(event, out));
    }

    fn state(&mut self, pid: u32, name: &str, time: Time, out: &mut Buffer) {
        let ts = Some(self.micros(time));
        add(&Meta { ph: "M", name, ts, pid, tid: 0, args: None::<()> }, out);
    }

    fn cut(&mut self, _: FxHashMap<(u32, Id), u64>) -> Box<dyn encoder::Encoder> {
        self.profiles.forget();
        Box::new(Self { origin: self.origin, ..Self::default() })
    }

    fn foreign(&mut self, event: &str, time: Option<Time>, out: &mut Buffer) {
        let nanos = time.map(|time| time.saturating_sub(*self.origin.get_or_insert(time)));
        let ts = nanos.map(|nanos| format!("\"ts\":{}.{:03},", nanos / 1000, nanos % 1000));
        let (brace, members) = event.split_at(1);
        add_text(out, |text| {
            text.extend([brace, &ts.unwrap_or_default(), members].concat().bytes())
        });
    }
}
