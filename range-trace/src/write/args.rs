//! Both formats keep an event's domain, category, payload and fields together, as its *args*.

use crate::event::{Fields, Values};
use crate::site::Site;
use crate::value::Value;
use std::borrow::Cow;

/// What comes before the name of a field that could be taken for one of the format's own args.
const ESCAPE: &str = "arg ";

/// The arg that holds the template of a formatted name, in Perfetto's format.
pub const TEMPLATE: &str = "name template";

/// The arg that has a site's [`module`](Site::module).
pub const MODULE: &str = "in module";

/// An arg that says how to read an event.
#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    /// The id of a start/end range, or of the future that a note makes.
    Id,
    Parent,
    /// The id of the future that a slice is one poll of, or the whole life of.
    PollOf,
    LifeOf,
    /// On a note: the id of a future that has gone with no poll.
    Drops,
    /// On a note, or on a sample of revision 1: a number of counted calls, and the sum of their payloads.
    UntimedCalls,
    UntimedPayload,
    /// The slice is only a part of a counted call, whose end in revision 1 may say how long it lasted.
    NotTimed,
    /// The nanoseconds of that, of work on a GPU, or of one slow call of a path.
    Lasted,
    /// On an end: how many ranges inside this one go on. With a path: how many open ranges it is not under.
    Inner,
    /// The end or the beginning is only where such a range was cut for the timeline.
    Continues,
    /// The number of a launch on a GPU. Its work has that too, with a device, a stream, and how long it lasted.
    Launch,
    Device,
    Stream,
    /// On a note: where its site is in the source.
    File,
    Line,
    /// On an end: the range had not ended when its recording, or its file, did.
    StillOpen,
    /// On a mark that stands for a counter's sample, which was NaN or infinite: that sample.
    OddSample,
    /// On a launch: it is of a kernel or a graph, and is not being captured, so work has to follow.
    ExpectsWork,
    /// The event is the program's, although its domain is that of range-trace's own events.
    NotOurs,
    /// On a note: the id of a path of counted calls that ends in its site, and that of the path one shorter.
    Path,
    ParentPath,
    /// Callers are missing above this path or slice.
    Stray,
    /// The nanoseconds that samples have found in a path, and their standard error.
    Sampled,
    SamplingError,
    /// The totals of the path's callers have those nanoseconds already.
    InCallers,
}

impl Tag {
    /// The first revision that has it. In an older file, an arg of its name is a field.
    #[cfg(feature = "cli")]
    pub fn since(self) -> u32 {
        match self {
            Self::StillOpen | Self::OddSample => 0,
            Self::Path | Self::ParentPath | Self::Stray => 2,
            Self::Sampled | Self::SamplingError | Self::InCallers => 2,
            _ => 1,
        }
    }
}

pub const TAGS: [(Tag, &str); 26] = [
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
    (Tag::OddSample, "counter value"),
    (Tag::ExpectsWork, "launch expects work"),
    (Tag::NotOurs, "not from range-trace"),
    (Tag::Path, "path id"),
    (Tag::ParentPath, "parent path"),
    (Tag::Stray, "callers missing"),
    (Tag::Sampled, "sampled ns"),
    (Tag::SamplingError, "sampling error ns"),
    (Tag::InCallers, "in callers already"),
];

/// Whether `name` is that of one of the format's own args, with any number of escapes before it.
fn is_reserved(name: &str) -> bool {
    let bare = name.trim_start_matches(ESCAPE);
    ["domain", "category", "payload", MODULE, TEMPLATE].contains(&bare)
        || TAGS.iter().any(|(_, tag)| *tag == bare)
}

/// The name that a field is stored under.
fn escape(name: &'static str) -> &'static str {
    if is_reserved(name) { crate::site::intern(&[ESCAPE, name].concat()) } else { name }
}

/// The name of the field that is stored under `stored`.
#[cfg(feature = "cli")]
pub fn unescape(stored: &str) -> &str {
    stored.strip_prefix(ESCAPE).filter(|name| is_reserved(name)).unwrap_or(stored)
}

pub fn of_tags(tags: &[(Tag, Value)]) -> impl Iterator<Item = (&'static str, Arg<'_>)> {
    tags.iter().map(|(tag, value)| (TAGS[*tag as usize].1, Arg::Value(Cow::Borrowed(value))))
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
    let payload = values.payload.map(|payload| Arg::owned(Value::from_payload(payload)));
    let own = [
        ("domain", site.domain.map(Arg::Constant)),
        ("category", site.category.map(Arg::Constant)),
        (MODULE, site.module.map(Arg::Constant)),
        ("payload", payload),
        (
            TAGS[Tag::NotOurs as usize].1,
            site.borrows_own_domain.then(|| Arg::owned(Value::Bool(true))),
        ),
    ];
    own.into_iter().filter_map(|(name, arg)| Some((name, arg?))).chain(of_fields(&values.fields))
}

pub fn of_fields(fields: &Fields) -> impl Iterator<Item = (&'static str, Arg<'_>)> {
    fields.iter().map(|(name, value)| (escape(name), Arg::Value(Cow::Borrowed(value))))
}
