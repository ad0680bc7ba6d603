//! Events as 64-bit words, which a thread can write while another reads the earlier ones.
//!
//! A *head* is a word with a tag in its low byte and a number above that. An event is the heads of
//! its values, each followed by any data, then a head that says what happened, and then the ticks.

use range_core::Payload;
use range_core::backend::{self, Fields, Values};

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
pub const ID: u8 = 8;
// The number is the length of the text that follows. A field's name is followed by its value.
pub const NAME: u8 = 9;
pub const FIELD: u8 = 10;
pub const TEXT: u8 = 11;
// The number is how many words follow. Outside a field, one of the first three is the payload.
pub const UNSIGNED: u8 = 12;
pub const SIGNED: u8 = 13;
pub const FLOAT: u8 = 14;
pub const BOOL: u8 = 15;
pub const UNSIGNED_LIST: u8 = 16;
pub const SIGNED_LIST: u8 = 17;

#[inline]
pub const fn head(tag: u8, number: u64) -> u64 {
    number << 8 | tag as u64
}

/// The values of one event, before they are words.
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
