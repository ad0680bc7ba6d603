//! Both formats keep an event's domain, category, payload, fields and tags together, as its *args*.

use range_report::event::{Fields, OWN_DOMAIN, Shed, Site, SiteKind, Value, Values, intern};
use serde::{Serialize, Serializer};
use std::borrow::Cow;

/// What comes before the name of a field that could be taken for one of the format's own args.
const ESCAPE: &str = "arg ";

/// The arg that holds the template of a formatted name, in Perfetto's format.
pub const TEMPLATE: &str = "name template";

/// The arg that has a site's [`module`](Site::module).
pub const MODULE: &str = "in module";

/// An arg that tells the reader how to take an event. docs/formats.md describes each in full.
#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    /// The id of a start/end range, or of the future that a note creates.
    Id,
    /// The id of the range that `parent =` named.
    Parent,
    /// The id of the future that this slice is one poll of.
    PollOf,
    /// The id of the future that this slice is the whole life of.
    LifeOf,
    /// On a note: the id of a future that is dropped without having been polled.
    Drops,
    /// A number of counted calls.
    UntimedCalls,
    /// The sum of the payloads of those calls.
    UntimedPayload,
    /// The slice is a counted call, which shows only while a timed range inside it is open.
    NotTimed,
    /// The nanoseconds of work on a GPU, or of one slow counted call.
    Lasted,
    /// On an end: how many ranges inside this one go on. With a path: how many of the innermost open
    /// ranges the path is not under.
    Inner,
    /// The range neither ends nor begins here. Its slice is only cut, so that slices nest.
    Continues,
    /// The id of a launch on a GPU. Its work has this too, with a device, a stream and a length.
    Launch,
    Device,
    Stream,
    /// On a note: where its site is in the source.
    File,
    Line,
    /// On an end: the range had not ended when its recording or its file did.
    StillOpen,
    /// The mark stands for this sample of a counter, which is NaN or infinite.
    NonFiniteSample,
    /// On a launch: work has to follow.
    ExpectsWork,
    /// The event is the program's, although its domain is that of the profiler's own events.
    NotOurs,
    /// On a note: the id of a path of counted calls that ends in the note's site.
    Path,
    /// The id of that path without its last call.
    ParentPath,
    /// Callers are missing above this path or slice.
    Detached,
    /// The nanoseconds that samples have found in a path.
    Sampled,
    /// The standard error of those nanoseconds.
    SamplingError,
    /// The totals of the path's callers include those nanoseconds already.
    InCallers,
    /// On a note: the nanoseconds that a CPU sample stands for.
    CpuTime,
    /// The id of the code that a sample has found, or that a note gives the name of.
    Code,
    /// The operating system's id for the thread of a sample.
    OsThread,
    /// The function of some code, the kind of its owner, and the name of that package or library.
    Function,
    Owner,
    OwnerName,
    /// On a note: a number of allocations, and the sum of their sizes.
    Allocations,
    AllocatedBytes,
    /// What the last call of a path is, if it was shed.
    Shed,
}

impl Tag {
    pub fn name(self) -> &'static str {
        TAGS[self as usize].1
    }
}

/// In the order of the enum.
pub const TAGS: [(Tag, &str); 35] = [
    (Tag::Id, "range id"),
    (Tag::Parent, "parent range"),
    (Tag::PollOf, "poll of"),
    (Tag::LifeOf, "life of"),
    (Tag::Drops, "drops future"),
    (Tag::UntimedCalls, "untimed calls"),
    (Tag::UntimedPayload, "untimed payload"),
    (Tag::NotTimed, "not timed"),
    (Tag::Lasted, "lasted ns"),
    (Tag::Inner, "inner ranges"),
    (Tag::Continues, "range continues"),
    (Tag::Launch, "launch id"),
    (Tag::Device, "gpu device"),
    (Tag::Stream, "gpu stream"),
    (Tag::File, "source file"),
    (Tag::Line, "source line"),
    (Tag::StillOpen, "still open"),
    (Tag::NonFiniteSample, "counter value"),
    (Tag::ExpectsWork, "launch expects work"),
    (Tag::NotOurs, "not from range-trace"),
    (Tag::Path, "path id"),
    (Tag::ParentPath, "parent path"),
    (Tag::Detached, "callers missing"),
    (Tag::Sampled, "sampled ns"),
    (Tag::SamplingError, "sampling error ns"),
    (Tag::InCallers, "in callers already"),
    (Tag::CpuTime, "cpu sample ns"),
    (Tag::Code, "code id"),
    (Tag::OsThread, "sampled thread"),
    (Tag::Function, "code function"),
    (Tag::Owner, "code owner"),
    (Tag::OwnerName, "code owner name"),
    (Tag::Allocations, "own allocations"),
    (Tag::AllocatedBytes, "own allocated bytes"),
    (Tag::Shed, "shed as"),
];

/// The values of [`Tag::Shed`].
pub const SHED: [(Shed, &str); 5] = [
    (Shed::Call, "Call"),
    (Shed::StartEnd, "StartEnd"),
    (Shed::FirstPoll, "FirstPoll"),
    (Shed::LaterPoll, "LaterPoll"),
    (Shed::PollOfTimed, "PollOfTimed"),
];

/// Whether `name` is that of one of the format's own args, with any number of escapes before it.
fn is_reserved(name: &str) -> bool {
    let bare = name.trim_start_matches(ESCAPE);
    ["domain", "category", "payload", MODULE, TEMPLATE].contains(&bare)
        || TAGS.iter().any(|(_, tag)| *tag == bare)
}

/// The name that a field is stored under.
fn escape(name: &'static str) -> &'static str {
    if is_reserved(name) { intern(&[ESCAPE, name].concat()) } else { name }
}

/// The name of the field that is stored under `stored`.
pub fn unescape(stored: &str) -> &str {
    stored.strip_prefix(ESCAPE).filter(|name| is_reserved(name)).unwrap_or(stored)
}

pub fn of_tags(tags: &[(Tag, Value)]) -> impl Iterator<Item = (&'static str, Arg<'_>)> {
    tags.iter().map(|(tag, value)| (tag.name(), Arg::Value(Cow::Borrowed(value))))
}

pub enum Arg<'a> {
    /// Text that many events share.
    Constant(&'static str),
    Value(Cow<'a, Value>),
}

impl Arg<'_> {
    pub fn owned(value: Value) -> Self {
        Self::Value(Cow::Owned(value))
    }
}

pub fn of_event<'a>(
    site: &Site,
    values: &'a Values,
) -> impl Iterator<Item = (&'static str, Arg<'a>)> + use<'a> {
    let payload = values.payload.map(|payload| Arg::owned(payload.into()));
    let is_look_alike = site.kind == SiteKind::Program && site.domain == OWN_DOMAIN;
    let own = [
        ("domain", site.domain.map(Arg::Constant)),
        ("category", site.category.map(Arg::Constant)),
        (MODULE, site.module.map(Arg::Constant)),
        ("payload", payload),
        (Tag::NotOurs.name(), is_look_alike.then(|| Arg::owned(Value::Bool(true)))),
    ];
    own.into_iter().filter_map(|(name, arg)| Some((name, arg?))).chain(of_fields(&values.fields))
}

pub fn of_fields(fields: &Fields) -> impl Iterator<Item = (&'static str, Arg<'_>)> {
    fields.iter().map(|(name, value)| (escape(name), Arg::Value(Cow::Borrowed(value))))
}

impl Serialize for Arg<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Constant(text) => serializer.serialize_str(text),
            Self::Value(value) => JsonValue(value).serialize(serializer),
        }
    }
}

/// Serializes the value of a field as a JSON trace has it. An integer above `i64::MAX`, which Perfetto
/// would misread, becomes text. So does a float that is not finite, which JSON can't hold.
pub struct JsonValue<'a>(pub &'a Value);

impl Serialize for JsonValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Unsigned(n) if i64::try_from(*n).is_ok() => n.serialize(serializer),
            Value::Float(n) if n.is_finite() => n.serialize(serializer),
            Value::Signed(n) => n.serialize(serializer),
            Value::Bool(is_true) => is_true.serialize(serializer),
            Value::Text(text) => text.serialize(serializer),
            Value::UnsignedList(all) => {
                serializer.collect_seq(all.iter().map(|&n| Arg::owned(Value::Unsigned(n))))
            }
            Value::SignedList(all) => all.serialize(serializer),
            other => serializer.collect_str(other),
        }
    }
}
