//! Events as 64-bit words, which a thread can write while another reads the earlier ones.
//!
//! A *header* is a word with a tag in its low byte, and a number above that. An event consists of a
//! header for each of its values, with any data after each, then a header that says what happened,
//! and last the ticks.
//!
//! ```
//! use range_probe::words;
//! assert_eq!(words::ticks_of_first(&[words::ID.into(), words::MARK.into(), 7]), Some(7));
//! ```

use crate::node::Position;
use range_backend::{Fields, Payload, Value, Values};

/// A timed call begins. The number is an id for the call, which has its [path](node_of).
pub const PUSH: u8 = 0;
/// A wait begins, which is in no path. The number is a [`Wait`], and the id of the call is zero.
pub const WAIT: u8 = 1;
/// The call with this id ends.
pub const POP: u8 = 2;
/// The call with this id gets more fields.
pub const RECORD_PUSHED: u8 = 3;
/// The path with this index has counted [`CALLS`], and perhaps [`ALLOCATED`].
pub const COUNTED: u8 = 4;
/// A start/end range of this site begins.
pub const START: u8 = 5;
/// A future of this site is made.
pub const CREATE: u8 = 6;
/// A mark of this site.
pub const MARK: u8 = 7;
/// A sample of the counter of this site.
pub const COUNTER: u8 = 8;
/// The start/end range or future with this id ends.
pub const END: u8 = 9;
/// The future with this id is dropped, and its time stops with its last poll.
pub const END_WITH_LAST_POLL: u8 = 10;
/// The start/end range or future with this id gets more fields.
pub const RECORD: u8 = 11;
/// The thread is named. The number is the operating system's id for it.
pub const THREAD: u8 = 12;
/// Ranges are switched. The number says whether they are on now.
pub const SWITCH: u8 = 13;
/// A launch on a GPU. The number is CUPTI's for it, below a bit that says whether work has to follow.
pub const LAUNCH: u8 = 14;
/// Work on a GPU, of this site.
pub const WORK: u8 = 15;
/// Another thread is named. The number is the operating system's id for it.
pub const OTHER_THREAD: u8 = 16;
/// This many records of work on a GPU were dropped.
pub const GPU_DROPPED: u8 = 17;
/// The process has no time on the GPU. The number is that of a [reason](range_sys::cuda::NoGpuTime).
pub const NO_GPU_TIME: u8 = 18;

/// The first tag of a value. The number is the id of a start/end range or a future.
pub const ID: u8 = 32;
/// The number is the id of the range that `parent =` named.
pub const PARENT: u8 = 33;
/// The event is inside a counted call of the path with this index.
pub const CALLER: u8 = 34;
/// How many calls the path has ever counted. The sum of their payloads follows.
pub const CALLS: u8 = 35;
/// A formatted name of this length follows.
pub const NAME: u8 = 36;
/// A field's name of this length follows, and then its value.
pub const FIELD: u8 = 37;
/// A field's text of this length follows.
pub const TEXT: u8 = 38;
/// From this tag on, the number is how many words follow. Outside a field, a number is the payload.
pub const UNSIGNED: u8 = 39;
/// An `i64`.
pub const SIGNED: u8 = 40;
/// An `f64`.
pub const FLOAT: u8 = 41;
/// A `bool`.
pub const BOOL: u8 = 42;
/// A list of `u64`.
pub const UNSIGNED_LIST: u8 = 43;
/// A list of `i64`.
pub const SIGNED_LIST: u8 = 44;
/// The five words of a [`WORK`] follow: its launch above a bit that says whether it has bytes, its
/// device above its stream, the ticks when it began, its nanoseconds, and its bytes.
pub const WORK_DATA: u8 = 45;
/// Two words follow: how many allocations the path has ever had, and the sum of their sizes.
pub const ALLOCATED: u8 = 46;

/// What a thread waits for.
#[derive(Clone, Copy)]
pub enum Wait {
    /// The collector, which has fallen behind.
    ForCollector,
    /// A GPU.
    ForGpu,
}

#[inline]
pub(crate) const fn header(tag: u8, number: u64) -> u64 {
    number << 8 | tag as u64
}

/// The index of the path of the timed call with this id.
#[inline]
#[must_use]
pub fn node_of(call: u64) -> u32 {
    Position::in_low_bits(call).node()
}

/// How many words of data follow the header of a value.
#[inline]
fn data_after(header: u64) -> u64 {
    match header as u8 {
        ..CALLS => 0,
        CALLS => 1,
        NAME..UNSIGNED => (header >> 8).div_ceil(8),
        _ => header >> 8,
    }
}

/// The ticks of the event that `words` start with, if they have one.
#[inline]
#[must_use]
pub fn ticks_of_first(mut words: &[u64]) -> Option<u64> {
    while *words.first()? as u8 >= ID {
        words = &words[1 + data_after(words[0]) as usize..];
    }
    Some(words[1])
}

/// How many of the first words are well-formed events, none of which is later than `now`.
pub(crate) fn whole_events(words: &[u64], now: u64) -> usize {
    let (mut whole, mut at, mut is_in_field) = (0, 0, false);
    while let Some(&header) = words.get(at) {
        let (tag, number) = (header as u8, header >> 8);
        let is_well_formed = match tag {
            _ if is_in_field && !matches!(tag, TEXT..=SIGNED_LIST) => false,
            ..=NO_GPU_TIME => words.get(at + 1).is_some_and(|&ticks| ticks <= now),
            UNSIGNED..=BOOL => number == 1,
            WORK_DATA => number == 5,
            ALLOCATED => number == 2,
            _ => matches!(tag, ID..=SIGNED_LIST),
        };
        let length = if tag < ID { 2 } else { 1 + data_after(header) };
        if !is_well_formed || length > (words.len() - at) as u64 {
            break;
        }
        (at, is_in_field) = (at + length as usize, tag == FIELD);
        whole = if tag < ID { at } else { whole };
    }
    whole
}

/// The values of one event, before they are encoded. A number that is zero is left out.
#[derive(Default)]
pub(crate) struct Body<'a> {
    pub id: u64,
    pub parent: u64,
    pub caller: u64,
    pub counted: Option<(u64, f64)>,
    pub allocated: Option<(u64, u64)>,
    pub work: Option<[u64; 5]>,
    pub name: Option<&'a str>,
    pub values: Option<&'a Values<'a>>,
    pub recorded: Option<Fields<'a>>,
}

impl<'a> Body<'a> {
    #[inline]
    pub fn of(values: &'a Values<'a>) -> Self {
        let parent = values.parent().unwrap_or_default().0;
        Self { parent, name: values.name(), values: Some(values), ..Self::default() }
    }

    #[inline]
    pub fn write(&self, put: &mut impl FnMut(u64)) {
        for (tag, number) in [(ID, self.id), (PARENT, self.parent), (CALLER, self.caller)] {
            if number != 0 {
                put(header(tag, number));
            }
        }
        if let Some((calls, payload)) = self.counted {
            put(header(CALLS, calls));
            put(payload.to_bits());
        }
        if let Some((count @ 1.., bytes)) = self.allocated {
            [header(ALLOCATED, 2), count, bytes].into_iter().for_each(&mut *put);
        }
        if let Some(work) = self.work {
            put(header(WORK_DATA, work.len() as u64));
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
                values.args().for_each(|(name, text)| write_field(name, Value::Text(text), put));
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
    put(header(tag, 1));
    put(bits);
}

fn write_text(tag: u8, text: &str, put: &mut impl FnMut(u64)) {
    put(header(tag, text.len() as u64));
    let (whole, rest) = text.as_bytes().as_chunks();
    whole.iter().for_each(|bytes| put(u64::from_le_bytes(*bytes)));
    if !rest.is_empty() {
        put(rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
}

fn write_field(name: &str, value: Value<'_>, put: &mut impl FnMut(u64)) {
    write_text(FIELD, name, put);
    match value {
        Value::Unsigned(n) => write_number(UNSIGNED, n, put),
        Value::Signed(n) => write_number(SIGNED, n as u64, put),
        Value::Float(n) => write_number(FLOAT, n.to_bits(), put),
        Value::Bool(is_true) => write_number(BOOL, is_true.into(), put),
        Value::Text(text) => write_text(TEXT, text, put),
        Value::Integers(all) => {
            let tag = if all.is_signed() { SIGNED_LIST } else { UNSIGNED_LIST };
            put(header(tag, all.iter().len() as u64));
            all.iter().for_each(|n| put(n as u64));
        }
        other => write_text(TEXT, &other.to_string(), put),
    }
}
