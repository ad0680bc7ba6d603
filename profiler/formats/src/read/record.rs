//! An event as a file has stored it, in a form that is the same for both formats.

use crate::args::{TAGS, Tag, unescape};
use range_backend::Payload;
use range_report::event::{
    Counted, SiteName, ThreadKey, Time, Value, Values, Work, intern, set_field,
};

/// What a stored event is on the timeline.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Push,
    Pop,
    /// The number is the *link*, which pairs the two ends among the open slices of the process.
    Start(u64),
    End(u64),
    Mark,
    Counter,
    Note,
}

pub struct Record<'a> {
    pub phase: Phase,
    /// Its `pid` is the file's own, which may differ from that in the stream of events.
    pub thread: ThreadKey,
    pub time: Time,
    /// Its `name` is the formatted name, if there is a `template`.
    pub site: SiteName<'a>,
    pub template: Option<&'a str>,
    /// The payload, the fields and the tags.
    pub args: Vec<(&'a str, Value)>,
}

impl Record<'_> {
    /// A record with no name and no args.
    pub fn new(phase: Phase, thread: ThreadKey, time: Time) -> Self {
        Self { phase, thread, time, site: SiteName::default(), template: None, args: Vec::new() }
    }

    /// The values, once the tags have been taken out of the args. An end has no payload, so an arg of
    /// that name is a field there.
    pub fn into_values(self, name: Option<String>, is_end: bool) -> Values {
        let mut values = Values { name, ..Values::default() };
        for (name, value) in self.args {
            match (name == "payload" && !is_end).then(|| payload_of(&value)).flatten() {
                Some(payload) => values.payload = Some(payload),
                None => set_field(&mut values.fields, intern(unescape(name)), value),
            }
        }
        values
    }
}

/// A number that JSON or Perfetto can't hold is stored as text.
fn payload_of(value: &Value) -> Option<Payload> {
    let Value::Text(text) = value else { return value.to_payload() };
    text.parse().map(Payload::Unsigned).or_else(|_| text.parse().map(Payload::Float)).ok()
}

/// The list of these items, if they are all integers that fit one type of list.
pub fn list_of(items: impl Iterator<Item = Value>) -> Option<Value> {
    let integers = items.map(|item| match item {
        Value::Unsigned(n) => Some(i128::from(n)),
        Value::Signed(n) => Some(i128::from(n)),
        Value::Text(text) => text.parse().ok().filter(|n| *n > i128::from(i64::MAX)),
        _ => None,
    });
    let integers: Vec<i128> = integers.collect::<Option<_>>()?;
    let unsigned = integers.iter().map(|&n| n.try_into().ok()).collect::<Option<_>>();
    let signed = || integers.iter().map(|&n| n.try_into().ok()).collect::<Option<_>>();
    unsigned.map(Value::UnsignedList).or_else(|| signed().map(Value::SignedList))
}

/// The tags of one record.
#[derive(Default)]
pub struct Tags(pub Vec<(Tag, Value)>);

impl Tags {
    /// Takes the tags out of the args, as far as `is_tag` says that the file has such a tag.
    pub fn take(args: &mut Vec<(&str, Value)>, is_tag: impl Fn(Tag) -> bool) -> Self {
        let tag = |name: &str| TAGS.iter().find(|(_, own)| *own == name).map(|(tag, _)| *tag);
        let taken = args.extract_if(.., |(name, _)| tag(name).is_some_and(&is_tag));
        Self(taken.filter_map(|(name, value)| Some((tag(name)?, value))).collect())
    }

    pub fn get(&self, tag: Tag) -> Option<&Value> {
        self.0.iter().rfind(|(own, _)| *own == tag).map(|(_, value)| value)
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.get(tag).is_some()
    }

    pub fn number(&self, tag: Tag) -> Option<u64> {
        if let Value::Unsigned(number) = self.get(tag)? { Some(*number) } else { None }
    }

    /// `None` unless the record is work on a GPU.
    pub fn work(&self) -> Option<Work> {
        let number = |tag| self.number(tag)?.try_into().ok();
        let (launch, nanos) = (number(Tag::Launch)?, self.number(Tag::Lasted)?);
        Some(Work { launch, device: number(Tag::Device)?, stream: number(Tag::Stream)?, nanos })
    }

    /// What the tags say of counted calls, if anything. It has no path yet.
    pub fn counted(&self) -> Option<Counted<'static>> {
        [Tag::UntimedCalls, Tag::Sampled, Tag::Lasted].into_iter().find(|&tag| self.has(tag))?;
        // No note stands for more than this, so a greater number is damage that must not overflow a sum.
        let number = |tag| self.number(tag).unwrap_or_default().min(1 << 48);
        let payload = self.get(Tag::UntimedPayload).and_then(Value::to_payload);
        Some(Counted {
            path: &[],
            inner: number(Tag::Inner).try_into().unwrap_or(u32::MAX),
            calls: number(Tag::UntimedCalls).min(1 << 36),
            payload: payload.map_or(0.0, Payload::to_f64),
            nanos: number(Tag::Sampled),
            error: number(Tag::SamplingError),
            is_in_callers: self.has(Tag::InCallers),
            longest: number(Tag::Lasted),
        })
    }
}
