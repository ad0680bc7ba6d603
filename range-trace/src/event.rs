//! The stream of events that every part of this crate reads or writes.
//!
//! A running program and a trace file are both sources of it, and hand it to a [`Sink`]. Events of
//! one thread come in order, but those of different threads come in batches.

use crate::value::Value;
use range_core::Payload;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Nanoseconds since 1970, or since its own zero in a file that has no wall clock.
pub type Time = u64;

pub trait Sink {
    /// Comes before anything else of that process.
    fn process(&mut self, process: &Process);

    /// Comes before the thread's first event, and again if it gets another name.
    fn thread(&mut self, thread: &Thread);

    fn event(&mut self, event: &Event<'_>);

    /// The process was still running then. That is all that a killed one leaves of a range that hung.
    fn alive(&mut self, pid: u32, time: Time);

    /// The recording of a process ends. That of a killed process never does.
    fn finish(&mut self, pid: u32, time: Time);
}

/// One recording of one process.
#[derive(Clone, Debug, Default)]
pub struct Process {
    pub pid: u32,
    pub name: String,
    pub began: Time,
    /// Whether its times are on the wall clock.
    pub has_wall_clock: bool,
    pub host: String,
    /// What recording one plain range cost there, or zero if that isn't known.
    pub range_cost_ns: u64,
    /// The ranges that the throttle had muted before the recording began.
    pub muted: Vec<String>,
    /// Its `NVTX_RANGE_FILTER`.
    pub filter: String,
    /// Whether it is from a file in which only its text tells the throttle's mark from a user's.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub has_bare_throttle_marks: bool,
}

#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct ThreadKey {
    pub pid: u32,
    /// Unlike the operating system's id, this is never used again in the process.
    pub number: u64,
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub key: ThreadKey,
    pub os_id: Option<u64>,
    /// `None` leaves it the name that it has.
    pub name: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub step: Step,
    pub thread: ThreadKey,
    pub time: Time,
    pub values: &'a Values,
}

/// The numbers are the ids of ranges, which are unique in the stream.
#[derive(Clone, Copy)]
pub enum Step {
    /// The id is zero unless fields may be recorded on the range.
    Push(&'static Site, u64),
    Pop,
    Start(&'static Site, u64),
    End(u64),
    Record(u64),
    Mark(&'static Site),
    /// The sample of a counter is the payload.
    Sample(&'static Site),
}

/// A plain push and the pop that directly follows it. A flood is mostly runs of these, which are
/// quicker to take together than as events.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub site: &'static Site,
    pub began: Time,
    pub ended: Time,
}

impl Leaf {
    #[inline]
    pub fn push(self, thread: ThreadKey) -> Event<'static> {
        Event { step: Step::Push(self.site, 0), thread, time: self.began, values: &NO_VALUES }
    }
}

/// What belongs to one event: an owned copy of range-core's `Values`.
#[derive(Clone, Debug, Default)]
pub struct Values {
    /// The name, if the site has only a template.
    pub name: Option<String>,
    pub payload: Option<Payload>,
    /// Args too, which are text.
    pub fields: Fields,
}

impl Values {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.payload.is_none() && self.fields.is_empty()
    }
}

pub static NO_VALUES: Values = Values { name: None, payload: None, fields: Vec::new() };

/// What is recorded on a range that had not ended when its recording, or its file, did.
pub static STILL_OPEN: LazyLock<Values> = LazyLock::new(|| Values {
    fields: vec![("still open", Value::Bool(true))],
    ..Values::default()
});

pub type Fields = Vec<(&'static str, Value)>;

/// A later value replaces an earlier one of the same name.
pub fn set_field(fields: &mut Fields, name: &'static str, value: Value) {
    match fields.iter_mut().find(|field| field.0 == name) {
        Some(field) => field.1 = value,
        None => fields.push((name, value)),
    }
}

/// What all the events of one place in the source have in common.
#[derive(Debug)]
pub struct Site {
    /// Sites are numbered from 0, so that tables of them can be vectors.
    pub index: usize,
    /// The name, or the template of a formatted one.
    pub name: &'static str,
    pub domain: Option<&'static str>,
    pub category: Option<&'static str>,
    pub meaning: Meaning,
}

/// Some ranges and marks are about the recording, and not about the program.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Meaning {
    Ordinary,
    /// A thread waited for this crate to catch up.
    Wait,
    /// The file reached its limit here.
    Limit,
    /// The throttle muted the range of this name.
    Muted(&'static str),
}

/// The domain of the ranges and marks that are about the recording.
pub const OWN_DOMAIN: Option<&str> = Some("range-trace");
/// What the name of the throttle's mark starts with.
pub const MUTED: &str = "muted: ";
const WAIT_NAME: &str = "waiting for range-trace";
const LIMIT_NAME: &str = "the trace reached its limit";

pub static WAIT: LazyLock<&Site> = LazyLock::new(|| Site::leak(WAIT_NAME, OWN_DOMAIN, None));
pub static LIMIT: LazyLock<&Site> = LazyLock::new(|| Site::leak(LIMIT_NAME, OWN_DOMAIN, None));

impl Site {
    pub fn leak(
        name: &'static str,
        domain: Option<&'static str>,
        category: Option<&'static str>,
    ) -> &'static Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let meaning = match (domain, name) {
            (OWN_DOMAIN, WAIT_NAME) => Meaning::Wait,
            (OWN_DOMAIN, LIMIT_NAME) => Meaning::Limit,
            (OWN_DOMAIN, _) => name.strip_prefix(MUTED).map_or(Meaning::Ordinary, Meaning::Muted),
            _ => Meaning::Ordinary,
        };
        let index = COUNT.fetch_add(1, Relaxed);
        Box::leak(Box::new(Self { index, name, domain, category, meaning }))
    }
}

pub fn to_float(payload: Payload) -> f64 {
    match payload {
        Payload::Unsigned(n) => n as f64,
        Payload::Signed(n) => n as f64,
        Payload::Float(n) => n,
    }
}
