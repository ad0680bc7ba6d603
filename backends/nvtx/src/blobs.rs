//! Encodes fields as the blobs of one event.

use crate::extension_abi::Blob;
use crate::schemas::{FieldType, Schemas};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;
use range_backend::{Fields, Payload, Value};
use range_sys::heap::SmallVec;
use range_sys::text::cut;

/// The maximum number of fields in an event, not counting its payload.
pub const MAX_FIELDS: usize = 32;

/// The number of bytes that is divided evenly among the fields of an event. Nsight silently drops
/// an event of 64 KB, and the name may need 4 KB. A list of [`Value::MAX_INTEGERS`] items fits in
/// the smallest share, so only text has to be truncated.
const MAX_FIELD_BYTES: usize = 52 * 1024;

/// The data of all the blobs of an event. It is stored as `u64`s to keep the numbers in it aligned.
type Words = SmallVec<u64, 64>;

/// The fast path for the fields that the site declares: passes `send` a blob for each. Returns
/// `None` unless all the fields are numbers whose schemas are registered already.
///
/// A number has a fixed size, and a declared field's schema is found by its position, so this does
/// far less work than [`with_blobs`].
#[inline(always)]
pub fn with_number_blobs<R>(
    schemas: &Schemas,
    fields: Fields<'_>,
    send: impl FnOnce(&[Blob<'_>]) -> R,
) -> Option<R> {
    let declared = schemas.declared.get(..fields.len()).filter(|all| all.len() <= MAX_FIELDS)?;
    let mut numbers = MaybeUninit::<[u64; MAX_FIELDS]>::uninit();
    let numbers = numbers.as_mut_ptr().cast::<u64>();
    let mut blobs = [const { MaybeUninit::uninit() }; MAX_FIELDS];
    let mut len = 0;
    for (_, value) in fields {
        let (field_type, bits) = number(value)?;
        let (schema, data) = (declared[len].known_id(field_type)?, numbers.wrapping_add(len));
        // SAFETY: there are at most `MAX_FIELDS` fields.
        unsafe { data.write(bits) };
        blobs[len].write(Blob { schema, size: size_of::<u64>(), data, borrows: PhantomData });
        len += 1;
    }
    // SAFETY: the first `len` blobs have been written.
    Some(send(unsafe { slice::from_raw_parts(blobs.as_ptr().cast(), len) }))
}

#[inline(always)]
fn number(value: Value<'_>) -> Option<(FieldType, u64)> {
    match value {
        Value::Unsigned(n) => Some((FieldType::Unsigned, n)),
        Value::Signed(n) => Some((FieldType::Signed, n.cast_unsigned())),
        Value::Float(n) => Some((FieldType::Float, n.to_bits())),
        _ => None,
    }
}

/// Passes `send` a blob for each field, and a blob named `payload` for the payload. Returns `None`
/// if there are too many fields, or if the tool declines any of the schemas.
pub fn with_blobs<R>(
    schemas: &Schemas,
    fields: Fields<'_>,
    payload: Option<Payload>,
    send: impl FnOnce(&[Blob<'_>]) -> R,
) -> Option<R> {
    if fields.len() > MAX_FIELDS {
        return None;
    }
    let max_size =
        MAX_FIELD_BYTES / (fields.len() + usize::from(payload.is_some())).clamp(1, MAX_FIELDS);
    let mut words = Words::new();
    // `words` may be reallocated as it grows, so the blobs get their addresses in a second pass.
    let mut places = SmallVec::<_, 8>::new();
    for (name, value) in fields.chain(payload.map(|number| ("payload", number.into()))) {
        let start = words.len();
        let (field_type, size) = write(value, max_size, &mut words)?;
        places.push((schemas.id(name, field_type)?, start, size));
    }
    let mut blobs = SmallVec::<_, 8>::new();
    for &(schema, start, size) in places.iter() {
        blobs.push(Blob { schema, size, data: words[start..].as_ptr(), borrows: PhantomData });
    }
    Some(send(&blobs))
}

/// Appends a value to `words`, and returns its type and its size in bytes, which is at most
/// `max_size`.
#[inline]
fn write(value: Value<'_>, max_size: usize, words: &mut Words) -> Option<(FieldType, usize)> {
    let (field_type, bits) = match value {
        Value::Bool(is_true) => (FieldType::Bool, is_true.into()),
        Value::Text(text) => return Some((FieldType::Text, write_text(text, max_size, words))),
        Value::Integers(list) => {
            words.push(list.iter().len() as u64);
            let len = 1 + words.extend(list.iter().map(|n| n as u64)).len();
            let field_type =
                if list.is_signed() { FieldType::SignedList } else { FieldType::UnsignedList };
            return Some((field_type, len * size_of::<u64>()));
        }
        _ => number(value)?,
    };
    words.push(bits);
    Some((field_type, size_of::<u64>()))
}

/// Appends `text` as a C string that is truncated to `max_size` bytes, and returns its size.
fn write_text(text: &str, max_size: usize, words: &mut Words) -> usize {
    const ELLIPSIS: &str = "…\0";
    let (text, end) = if text.len() < max_size {
        (text, "\0")
    } else {
        (cut(text, max_size - ELLIPSIS.len()), ELLIPSIS)
    };
    let size = text.len() + end.len();
    let mut bytes = text.bytes().chain(end.bytes());
    for _ in 0..size.div_ceil(size_of::<u64>()) {
        words.push(u64::from_ne_bytes(core::array::from_fn(|_| bytes.next().unwrap_or(0))));
    }
    size
}
