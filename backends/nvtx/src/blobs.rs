//! Lays fields out as the blobs of one event.

use crate::extension_abi::Blob;
use crate::schemas::{Schemas, Shape};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;
use range_backend::{Fields, Payload, Value};
use range_sys::heap::SmallVec;
use range_sys::text::cut;

/// The most fields in an event, beside its payload.
pub const MOST_FIELDS: usize = 32;

/// The bytes that the fields of an event share evenly. Nsight silently drops an event of 64 KB, and
/// the name may need 4. The longest slice fits in the smallest share.
const MOST_BYTES: usize = 52 * 1024;

/// The data of all the blobs. Words keep the numbers in it aligned.
type Words = SmallVec<u64, 64>;

/// Hands `send` a blob for each of the fields that the site declares, if all are numbers whose schemas are known.
///
/// A number has a fixed size and its schema is found by its position, so this does far less than [`with_blobs`].
#[inline(always)]
pub fn with_number_blobs<R>(
    schemas: &Schemas,
    fields: Fields<'_>,
    send: impl FnOnce(&[Blob<'_>]) -> R,
) -> Option<R> {
    let declared = schemas.declared.get(..fields.len()).filter(|all| all.len() <= MOST_FIELDS)?;
    let mut numbers = MaybeUninit::<[u64; MOST_FIELDS]>::uninit();
    let numbers = numbers.as_mut_ptr().cast::<u64>();
    let mut blobs = [const { MaybeUninit::uninit() }; MOST_FIELDS];
    let mut len = 0;
    for (_, value) in fields {
        let (shape, bits) = number(value)?;
        let (schema, data) = (declared[len].known_id(shape)?, numbers.wrapping_add(len));
        // SAFETY: there are at most `MOST_FIELDS` fields.
        unsafe { data.write(bits) };
        blobs[len].write(Blob { schema, size: size_of::<u64>(), data, borrows: PhantomData });
        len += 1;
    }
    // SAFETY: the first `len` blobs have been written.
    Some(send(unsafe { slice::from_raw_parts(blobs.as_ptr().cast(), len) }))
}

#[inline(always)]
fn number(value: Value<'_>) -> Option<(Shape, u64)> {
    match value {
        Value::Unsigned(n) => Some((Shape::Unsigned, n)),
        Value::Signed(n) => Some((Shape::Signed, n.cast_unsigned())),
        Value::Float(n) => Some((Shape::Float, n.to_bits())),
        _ => None,
    }
}

/// Hands `send` a blob for each field, and one named `payload` for that. Gives `None` if there are
/// too many, or if the tool declines the schema of any.
pub fn with_blobs<R>(
    schemas: &Schemas,
    fields: Fields<'_>,
    payload: Option<Payload>,
    send: impl FnOnce(&[Blob<'_>]) -> R,
) -> Option<R> {
    if fields.len() > MOST_FIELDS {
        return None;
    }
    let share = MOST_BYTES / (fields.len() + usize::from(payload.is_some())).clamp(1, MOST_FIELDS);
    let mut words = Words::new();
    // The words may still move, so the blobs get their addresses afterwards.
    let mut places = SmallVec::<_, 8>::new();
    for (name, value) in fields.chain(payload.map(|number| ("payload", number.into()))) {
        let start = words.len();
        let (shape, size) = write(value, share, &mut words)?;
        places.push((schemas.id(name, shape)?, start, size));
    }
    let mut blobs = SmallVec::<_, 8>::new();
    for &(schema, start, size) in places.iter() {
        blobs.push(Blob { schema, size, data: words[start..].as_ptr(), borrows: PhantomData });
    }
    Some(send(&blobs))
}

/// Adds a value to `words`, and gives its shape and its size in bytes, which is at most `share`.
#[inline]
fn write(value: Value<'_>, share: usize, words: &mut Words) -> Option<(Shape, usize)> {
    let (shape, bits) = match value {
        Value::Bool(is_true) => (Shape::Bool, is_true.into()),
        Value::Text(text) => return Some((Shape::Text, write_text(text, share, words))),
        Value::Integers(list) => {
            words.push(list.iter().len() as u64);
            let len = 1 + words.extend(list.iter().map(|n| n as u64)).len();
            let shape = if list.is_signed() { Shape::SignedList } else { Shape::UnsignedList };
            return Some((shape, len * size_of::<u64>()));
        }
        _ => number(value)?,
    };
    words.push(bits);
    Some((shape, size_of::<u64>()))
}

/// Adds a C string of at most `share` bytes, and gives its size.
fn write_text(text: &str, share: usize, words: &mut Words) -> usize {
    const CUT: &str = "…\0";
    let (text, end) =
        if text.len() < share { (text, "\0") } else { (cut(text, share - CUT.len()), CUT) };
    let size = text.len() + end.len();
    let mut bytes = text.bytes().chain(end.bytes());
    for _ in 0..size.div_ceil(size_of::<u64>()) {
        words.push(u64::from_ne_bytes(core::array::from_fn(|_| bytes.next().unwrap_or(0))));
    }
    size
}
