//! Events as 64-bit words, which a thread can write while another reads the earlier ones.
//!
//! A *head* is a word with a tag in its low byte and a number above that. An event is the heads of
//! its details, each followed by any data, then a head that says what happened, and then the ticks.

use super::listener::Listener;
use crate::event::{Details, NO_DETAILS, Site, Step};
use crate::value::Value;
use range_core::Payload;
use range_core::backend::{self, Fields, Values};
use rustc_hash::FxHashSet;

// The number is the index of a site, or the id of a range.
pub const PUSH: u8 = 0;
pub const POP: u8 = 1;
pub const START: u8 = 2;
pub const END: u8 = 3;
pub const RECORD: u8 = 4;
pub const MARK: u8 = 5;
pub const SAMPLE: u8 = 6;

/// The events that follow are those of the thread with this number.
pub const THREAD: u8 = 7;
const ID: u8 = 8;
// The number is the length of the text that follows. A field's name is followed by its value.
const NAME: u8 = 9;
const FIELD: u8 = 10;
const TEXT: u8 = 11;
// The number is how many words follow. Outside a field, one of the first three is the payload.
const UNSIGNED: u8 = 12;
const SIGNED: u8 = 13;
const FLOAT: u8 = 14;
const BOOL: u8 = 15;
const UNSIGNED_LIST: u8 = 16;
const SIGNED_LIST: u8 = 17;

#[inline]
pub const fn head(tag: u8, number: u64) -> u64 {
    number << 8 | tag as u64
}

/// The details of one event, before they are words.
#[derive(Default)]
pub struct Body<'a> {
    pub id: u64,
    pub values: Option<&'a Values<'a>>,
    pub recorded: Option<Fields<'a>>,
}

impl Body<'_> {
    #[inline]
    pub fn write(&self, put: &mut impl FnMut(u64)) {
        if self.id != 0 {
            put(head(ID, self.id));
        }
        if let Some(values) = self.values {
            match values.payload() {
                Some(Payload::Unsigned(n)) => write_number(UNSIGNED, n, put),
                Some(Payload::Signed(n)) => write_number(SIGNED, n as u64, put),
                Some(Payload::Float(n)) => write_number(FLOAT, n.to_bits(), put),
                None => {}
            }
            values.name().inspect(|name| write_text(NAME, name, put));
            values
                .args()
                .for_each(|(name, text)| write_field(name, backend::Value::Text(text), put));
        }
        for (name, value) in
            self.values.map(Values::fields).or(self.recorded.clone()).into_iter().flatten()
        {
            write_field(name, value, put);
        }
    }
}

#[inline]
fn write_number(tag: u8, bits: u64, put: &mut impl FnMut(u64)) {
    put(head(tag, 1));
    put(bits);
}

fn write_text(tag: u8, text: &str, put: &mut impl FnMut(u64)) {
    put(head(tag, text.len() as u64));
    let (whole, rest) = text.as_bytes().as_chunks();
    whole.iter().for_each(|bytes| put(u64::from_le_bytes(*bytes)));
    if !rest.is_empty() {
        put(rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
}

fn write_field(name: &str, value: backend::Value<'_>, put: &mut impl FnMut(u64)) {
    write_text(FIELD, name, put);
    match value {
        backend::Value::Unsigned(n) => write_number(UNSIGNED, n, put),
        backend::Value::Signed(n) => write_number(SIGNED, n as u64, put),
        backend::Value::Float(n) => write_number(FLOAT, n.to_bits(), put),
        backend::Value::Bool(is_true) => write_number(BOOL, is_true.into(), put),
        backend::Value::Text(text) => write_text(TEXT, text, put),
        backend::Value::Integers(all) => {
            put(head(
                if all.is_signed() { SIGNED_LIST } else { UNSIGNED_LIST },
                all.iter().len() as u64,
            ));
            all.iter().for_each(|n| put(n as u64));
        }
        other => write_text(TEXT, &other.to_string(), put),
    }
}

/// Turns words back into events.
#[derive(Default)]
pub struct Decoder {
    /// By their index.
    sites: Vec<Option<&'static Site>>,
    field_names: FxHashSet<&'static str>,
}

impl Decoder {
    pub fn add_site(&mut self, site: &'static Site) {
        self.sites.resize(self.sites.len().max(site.index + 1), None);
        self.sites[site.index] = Some(site);
    }

    pub fn read(&mut self, mut words: &[u64], listener: &mut Listener) {
        let (mut thread, mut id, mut details, mut has_details) = (0, 0, Details::default(), false);
        while let [first, rest @ ..] = words {
            let (tag, number) = (*first as u8, first >> 8);
            let site = || self.sites[number as usize].expect("a site comes before its events");
            // The calls for plain ranges are apart, so that each is inlined with its own step.
            match tag {
                PUSH if !has_details && rest.get(1) == Some(&head(POP, 0)) => {
                    listener.leaf(site(), thread, [rest[0], rest[2]]);
                    words = &rest[3..];
                    continue;
                }
                PUSH if !has_details => {
                    listener.event(Step::Push(site(), 0), thread, rest[0], &NO_DETAILS)
                }
                POP => listener.event(Step::Pop, thread, rest[0], &NO_DETAILS),
                ..THREAD => {
                    let step = match tag {
                        PUSH => Step::Push(site(), id),
                        START => Step::Start(site(), id),
                        END => Step::End(number),
                        RECORD => Step::Record(number),
                        MARK => Step::Mark(site()),
                        _ => Step::Sample(site()),
                    };
                    listener.event(step, thread, rest[0], &details);
                    (id, details.name, details.payload, has_details) = (0, None, None, false);
                    details.fields.clear();
                }
                THREAD => {
                    (thread, words) = (number, rest);
                    continue;
                }
                _ => {
                    let mut detail = words;
                    self.read_detail(&mut detail, &mut id, &mut details);
                    (words, has_details) = (detail, true);
                    continue;
                }
            }
            words = &rest[1..];
        }
    }

    fn read_detail(&mut self, words: &mut &[u64], id: &mut u64, details: &mut Details) {
        match words[0] as u8 {
            ID => *id = take(words, 1)[0] >> 8,
            NAME => details.name = Some(read_text(words)),
            FIELD => {
                let name = read_text(words);
                let name = self.field_names.get(&*name).copied().unwrap_or_else(|| name.leak());
                self.field_names.insert(name);
                details.fields.push((name, read_value(words)));
            }
            _ => details.payload = read_value(words).to_payload(),
        }
    }
}

fn take<'a>(words: &mut &'a [u64], count: u64) -> &'a [u64] {
    words.split_off(..count as usize).expect("an event is published whole")
}

fn read_text(words: &mut &[u64]) -> String {
    let length = take(words, 1)[0] >> 8;
    let mut bytes =
        Vec::from_iter(take(words, length.div_ceil(8)).iter().flat_map(|word| word.to_le_bytes()));
    bytes.truncate(length as usize);
    String::from_utf8(bytes).expect("it was a string")
}

fn read_value(words: &mut &[u64]) -> Value {
    let tag = words[0] as u8;
    if tag == TEXT {
        return Value::Text(read_text(words));
    }
    let data = &take(words, 1 + (words[0] >> 8))[1..];
    match tag {
        UNSIGNED => Value::Unsigned(data[0]),
        SIGNED => Value::Signed(data[0] as i64),
        FLOAT => Value::Float(f64::from_bits(data[0])),
        BOOL => Value::Bool(data[0] != 0),
        UNSIGNED_LIST => Value::UnsignedList(data.into()),
        _ => Value::SignedList(data.iter().map(|&n| n as i64).collect()),
    }
}
