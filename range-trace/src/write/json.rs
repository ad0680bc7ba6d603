//! Writes a JSON array with one event on each line.
//!
//! A kill can stop a write at a page boundary, so no event that fits in a page lies across one. Such
//! a file lacks only the closing bracket, which the format makes optional.

use super::about::About;
use super::args::{self, Arg};
use super::json_text;
use super::output::Output;
use super::streams::Track;
use super::writer::{self, Arrow, End, Entry, Shape, arrow_id};
use crate::event::{self, NO_VALUES, Process, State, Thread, ThreadKey, Time, to_float};
use crate::site::{Meaning, Site};
use crate::value::Value;
use range_core::Payload;
use serde::{Serialize, Serializer};
use std::borrow::Cow;

const PAGE: u64 = 4096;

/// The name of the `M` event that is a [`Shape::Note`].
pub const NOTE: &str = "range_trace_note";

/// The streams of a GPU pass for threads, with numbers from this one.
pub const FIRST_STREAM: u64 = 1 << 30;

#[derive(Default)]
pub struct Writer {
    /// When the first process began, which is the zero of `ts`.
    origin: Option<Time>,
}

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

/// The further keys that some phases have.
#[derive(Serialize)]
#[serde(untagged)]
enum Extra<'a> {
    /// An arrow may lead from any slice of a process to a later one with the same `bind_id`.
    Start {
        id2: Id,
        bind_id: String,
        flow_out: bool,
    },
    Child {
        bind_id: String,
        flow_in: bool,
    },
    End {
        id2: Id,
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

fn hexadecimal(pid: u32, id: event::Id) -> String {
    format!("{:#x}", arrow_id(pid, id))
}

/// A plain `id` would be global to all processes.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Id {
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

impl Serialize for Arg<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = match self {
            Self::Constant(text) => return serializer.serialize_str(text),
            Self::Value(value) => &**value,
        };
        match value {
            // Perfetto would misread the one, and JSON has no way to write the other.
            Value::Unsigned(n) if i64::try_from(*n).is_err() => serializer.collect_str(n),
            Value::Float(n) if !n.is_finite() => serializer.collect_str(n),
            Value::Unsigned(n) => n.serialize(serializer),
            Value::Signed(n) => n.serialize(serializer),
            Value::Float(n) => n.serialize(serializer),
            Value::Bool(is_true) => is_true.serialize(serializer),
            Value::Text(text) => text.serialize(serializer),
            Value::UnsignedList(all) => {
                serializer.collect_seq(all.iter().map(|&n| Self::owned(Value::Unsigned(n))))
            }
            Value::SignedList(all) => all.serialize(serializer),
        }
    }
}

impl Writer {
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
        Line {
            ph,
            name: site.name,
            cat,
            ts: self.micros(time),
            pid,
            tid,
            extra: None,
            template: None,
            args,
        }
    }
}

/// A counter's sample as a number that Perfetto reads right. `None` if it isn't finite.
fn sample(payload: Payload) -> Option<Value> {
    match payload {
        Payload::Signed(n) => Some(Value::Signed(n)),
        Payload::Unsigned(n) if i64::try_from(n).is_ok() => Some(Value::Unsigned(n)),
        other => Some(to_float(other)).filter(|n| n.is_finite()).map(Value::Float),
    }
}

fn add(event: &impl Serialize, out: &mut Output) {
    add_text(out, |text| json_text::append(event, text));
}

fn add_text(out: &mut Output, append: impl FnOnce(&mut Vec<u8>)) {
    let (start, room) = (out.batch.len(), (PAGE - out.length() % PAGE) as usize);
    out.batch.extend(if out.length() == 0 { b"[\n" } else { b",\n" });
    append(&mut out.batch);
    if out.batch.len() - start > room {
        out.batch.splice(start..start, std::iter::repeat_n(b' ', room));
    }
}

impl writer::Writer for Writer {
    fn process(&mut self, process: &Process, out: &mut Output) {
        self.origin.get_or_insert(process.began);
        let ts = Some(self.micros(process.began));
        let args = Some(About::of(process));
        add(&Meta { ph: "M", name: "process_name", ts, pid: process.pid, tid: 0, args }, out);
    }

    fn thread(&mut self, Thread { key, os_id, name }: &Thread, out: &mut Output) {
        if let Some(name) = name {
            let args = Some(ThreadName { name, os_tid: *os_id });
            let ThreadKey { pid, number: tid } = *key;
            add(&Meta { ph: "M", name: "thread_name", ts: None, pid, tid, args }, out);
        }
    }

    fn entry(&mut self, entry: &Entry<'_>, out: &mut Output) -> Option<u64> {
        let Entry { shape, site, thread, time, values, tags, source } = *entry;
        let (mut name, template) = match &values.name {
            Some(name) => (&**name, Some(site.name)),
            None => (site.name, None),
        };
        if let (Shape::Counter, Some(value)) = (shape, values.payload.and_then(sample)) {
            // Each arg of a counter is a series, so it can have no others.
            let series = object(|| [("value", Arg::Value(Cow::Borrowed(&value)))].into_iter());
            let line = self.line("C", site, thread, time, series);
            add(
                &Line {
                    name,
                    template,
                    extra: site.domain.map(|id| Extra::Counter { id }),
                    ..line
                },
                out,
            );
            return None;
        }
        let (ph, extra) = match shape {
            // A wait is one event, which is written when it ends.
            Shape::Push if site.meaning == Meaning::Wait => return None,
            Shape::Push => (
                "B",
                source.map(|(id, _)| Extra::Child {
                    bind_id: hexadecimal(thread.pid, id),
                    flow_in: true,
                }),
            ),
            Shape::Start(id) => (
                "b",
                Some(Extra::Start {
                    id2: Id::Local(id),
                    bind_id: hexadecimal(thread.pid, id),
                    flow_out: true,
                }),
            ),
            Shape::Note => ("M", Some(Extra::Note { range: std::mem::replace(&mut name, NOTE) })),
            Shape::Mark | Shape::Counter => ("i", Some(Extra::Mark { s: "t" })),
        };
        let args = object(|| args::of_event(site, values).chain(args::of_tags(tags)));
        add(&Line { name, template, extra, ..self.line(ph, site, thread, time, args) }, out);
        if let Shape::Start(id) = shape { Some(id) } else { None }
    }

    fn end(&mut self, end: &End<'_>, out: &mut Output) {
        let End { written, thread, time, recorded, tags } = *end;
        let site = written.site;
        if site.meaning == Meaning::Wait {
            let extra = Some(Extra::Wait { dur: time.saturating_sub(written.began) as f64 / 1e3 });
            let args = object(|| args::of_event(site, &NO_VALUES));
            return add(&Line { extra, ..self.line("X", site, thread, written.began, args) }, out);
        }
        let extra = written.link.map(|id| Extra::End { id2: Id::Local(id) });
        let ph = if extra.is_some() { "e" } else { "E" };
        // Some viewers pair an end with its beginning by name and category.
        let name = written.name.as_deref().unwrap_or(site.name);
        let args = object(|| args::of_fields(recorded).chain(args::of_tags(tags)));
        add(&Line { name, extra, ..self.line(ph, site, thread, time, args) }, out);
    }

    fn arrow(
        &mut self,
        end: Arrow,
        future: event::Id,
        thread: ThreadKey,
        time: Time,
        out: &mut Output,
    ) {
        let ph = if end == Arrow::Tail { "s" } else { "f" };
        let extra = Some(Extra::Flow { id: hexadecimal(thread.pid, future), bp: "e" });
        let (ts, args) = (self.micros(time), None::<()>);
        let ThreadKey { pid, number: tid } = thread;
        add(
            &Line { ph, name: "future", cat: "flow", ts, pid, tid, extra, template: None, args },
            out,
        );
    }

    fn launch(&mut self, entry: &Entry<'_>, arrow: u64, out: &mut Output) {
        let extra = Some(Extra::Launch { dur: 0, bind_id: format!("{arrow:#x}"), flow_out: true });
        let args = object(|| args::of_tags(entry.tags));
        add(&Line { extra, ..self.line("X", entry.site, entry.thread, entry.time, args) }, out);
    }

    fn work(
        &mut self,
        entry: &Entry<'_>,
        nanos: u64,
        track: Track,
        arrow: Option<u64>,
        out: &mut Output,
    ) {
        let key = ThreadKey { number: FIRST_STREAM + track.number, ..entry.thread };
        self.thread(&Thread { key, os_id: None, name: track.name }, out);
        let bind_id = arrow.map(|arrow| format!("{arrow:#x}"));
        let extra =
            Some(Extra::Work { dur: nanos as f64 / 1e3, bind_id, flow_in: arrow.is_some() });
        let args =
            object(|| args::of_event(entry.site, entry.values).chain(args::of_tags(entry.tags)));
        add(&Line { extra, ..self.line("X", entry.site, key, entry.time, args) }, out);
    }

    fn state(&mut self, pid: u32, state: State, time: Time, out: &mut Output) {
        let ts = Some(self.micros(time));
        add(&Meta { ph: "M", name: &state.to_string(), ts, pid, tid: 0, args: None::<()> }, out);
    }

    #[cfg(feature = "cli")]
    fn copy(&mut self, event: &str, time: Option<Time>, out: &mut Output) {
        let nanos = time.map(|time| time.saturating_sub(*self.origin.get_or_insert(time)));
        let ts = nanos.map(|nanos| format!("\"ts\":{}.{:03},", nanos / 1000, nanos % 1000));
        let (brace, members) = event.split_at(1);
        add_text(out, |text| {
            text.extend([brace, &ts.unwrap_or_default(), members].concat().bytes())
        });
    }
}
