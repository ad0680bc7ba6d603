//! Events as 64-bit words, which a thread can write while another reads the earlier ones.
//!
//! A *head* is a word with a tag in its low byte and a number above that. An event is the heads of
//! its values, each followed by any data, then a head that says what happened, and then the ticks.

use range_core::Payload;
use range_core::backend::{self, Fields, Values};

// What happened. The number is a site's index above a 16-bit token, or just one of the two.
pub const PUSH: u8 = 0;
pub const PUSH_SAMPLE: u8 = 1;
pub const PUSH_CALLER: u8 = 2;
pub const POP: u8 = 3;
pub const RECORD_PUSHED: u8 = 4;
pub const START: u8 = 5;
pub const CREATE: u8 = 6;
pub const MARK: u8 = 7;
pub const COUNTER: u8 = 8;
// The number is an id.
pub const END: u8 = 9;
pub const END_WITH_LAST_POLL: u8 = 10;
pub const RECORD: u8 = 11;
/// The number is the operating system's id for the thread.
pub const THREAD: u8 = 12;
/// The number says whether ranges are on now.
pub const SWITCH: u8 = 13;
/// The number is CUPTI's for the launch.
pub const LAUNCH: u8 = 14;
/// The number is as for a mark.
pub const WORK: u8 = 15;

/// The first tag of a value. For these four, the number is the value.
pub const ID: u8 = 16;
pub const PARENT: u8 = 17;
pub const LASTED: u8 = 18;
/// How many calls of the site this thread has ever counted. The sum of their payloads follows.
pub const COUNTED: u8 = 19;
// The number is the length of the text that follows. A field's name is followed by its value.
pub const NAME: u8 = 20;
pub const FIELD: u8 = 21;
pub const TEXT: u8 = 22;
// The number is how many words follow. Outside a field, one of the first three is the payload.
pub const UNSIGNED: u8 = 23;
pub const SIGNED: u8 = 24;
pub const FLOAT: u8 = 25;
pub const BOOL: u8 = 26;
pub const UNSIGNED_LIST: u8 = 27;
pub const SIGNED_LIST: u8 = 28;
/// Of [`WORK`]: its launch above a bit that says if it has bytes, its device above its stream, the
/// ticks when it began, its nanoseconds, and its bytes.
pub const WORK_DATA: u8 = 29;

#[inline]
pub const fn head(tag: u8, number: u64) -> u64 {
    number << 8 | tag as u64
}

#[inline]
pub const fn site_head(tag: u8, site: usize, token: u16) -> u64 {
    head(tag, (site as u64) << 16 | token as u64)
}

/// The ticks of the event that `words` start with, if they have one.
#[inline]
pub fn ticks_of_first(mut words: &[u64]) -> Option<u64> {
    loop {
        let first = *words.first()?;
        let data = match first as u8 {
            ..ID => return Some(words[1]),
            ID..COUNTED => 0,
            COUNTED => 1,
            NAME..UNSIGNED => (first >> 8).div_ceil(8),
            _ => first >> 8,
        };
        words = &words[1 + data as usize..];
    }
}

/// The values of one event, before they are words. Zero stands for none.
#[derive(Default)]
pub struct Body<'a> {
    pub id: u64,
    pub parent: u64,
    pub lasted: u64,
    pub counted: Option<(u64, f64)>,
    pub work: Option<[u64; 5]>,
    pub name: Option<&'a str>,
    pub values: Option<&'a Values<'a>>,
    pub recorded: Option<Fields<'a>>,
}

impl<'a> Body<'a> {
    pub fn of(values: &'a Values<'a>) -> Self {
        let parent = values.parent.map_or(0, u64::from);
        Self { parent, name: values.name(), values: Some(values), ..Self::default() }
    }

    #[inline]
    pub fn write(&self, put: &mut impl FnMut(u64)) {
        for (tag, number) in [(ID, self.id), (PARENT, self.parent), (LASTED, self.lasted)] {
            if number != 0 {
                put(head(tag, number));
            }
        }
        if let Some((calls, payload)) = self.counted {
            put(head(COUNTED, calls));
            put(payload.to_bits());
        }
        if let Some(work) = self.work {
            put(head(WORK_DATA, work.len() as u64));
            work.into_iter().for_each(&mut *put);
        }
        self.name.inspect(|name| write_text(NAME, name, put));
        if let Some(values) = self.values {
            match values.payload() {
                Some(Payload::Unsigned(n)) => write_number(UNSIGNED, n, put),
                Some(Payload::Signed(n)) => write_number(SIGNED, n as u64, put),
                Some(Payload::Float(n)) => write_number(FLOAT, n.to_bits(), put),
                None => {}
            }
            if values.has_fields() {
                values
                    .args()
                    .for_each(|(name, text)| write_field(name, backend::Value::Text(text), put));
                values.fields().for_each(|(name, value)| write_field(name, value, put));
            }
        }
        if let Some(recorded) = self.recorded.clone() {
            recorded.for_each(|(name, value)| write_field(name, value, put));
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
            let tag = if all.is_signed() { SIGNED_LIST } else { UNSIGNED_LIST };
            put(head(tag, all.iter().len() as u64));
            all.iter().for_each(|n| put(n as u64));
        }
        other => write_text(TEXT, &other.to_string(), put),
    }
}
