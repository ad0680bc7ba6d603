//! Both formats keep an event's domain, category, payload and fields together, as its *args*.

use crate::event::{Fields, Values};
use crate::site::Site;
use crate::value::Value;
use std::borrow::Cow;

/// A field with one of these names is stored under the other.
pub const RENAMED: [(&str, &str); 3] =
    [("domain", "arg domain"), ("category", "arg category"), ("payload", "arg payload")];

/// The only arg of a mark that stands for a counter's sample, which was NaN or infinite.
pub const ODD_SAMPLE: &str = "counter value";

/// The arg that has a site's [`module`](Site::module).
pub const MODULE: &str = "in module";

/// An arg that says how to read an event. Each has a space in its name, as no marked code's field can.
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
    /// How many counted calls a sample or a note stands for, and the sum of their payloads.
    UntimedCalls,
    UntimedPayload,
    /// The slice is only a part of a counted call, whose end may say how many nanoseconds it lasted.
    NotTimed,
    Lasted,
    /// On an end: how many ranges inside this one go on.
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
}

pub const TAGS: [(Tag, &str); 16] = [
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
];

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
    ];
    own.into_iter().filter_map(|(name, arg)| Some((name, arg?))).chain(of_fields(&values.fields))
}

pub fn of_fields(fields: &Fields) -> impl Iterator<Item = (&'static str, Arg<'_>)> {
    fields.iter().map(|(name, value)| {
        let renamed = RENAMED.iter().find(|(own, _)| own == name);
        (renamed.map_or(*name, |(_, stored)| stored), Arg::Value(Cow::Borrowed(value)))
    })
}
