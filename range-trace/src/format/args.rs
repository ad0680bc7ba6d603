//! Both formats keep an event's domain, category, payload and fields together, as its *args*.

use crate::event::{Fields, Site, Values};
use crate::value::Value;
use std::borrow::Cow;

/// A field with one of these names is stored under the other.
pub const RENAMED: [(&str, &str); 3] =
    [("domain", "arg domain"), ("category", "arg category"), ("payload", "arg payload")];

/// The only arg of a mark that stands for a counter's sample, which was NaN or infinite.
pub const ODD_SAMPLE: &str = "counter value";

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
