//! Lays fields out as the blobs of one event.

use super::abi::Handle;
use super::extension_abi::Blob;
use super::schemas::{Schemas, Shape};
use crate::field::{Field, Source, Value};
use crate::support::heap;
use core::alloc::Layout;
use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

/// The most fields in an event, beside its payload.
pub const MOST_FIELDS: usize = 32;

/// The bytes that the fields of an event share evenly. Nsight silently drops an event of 64 KB, and
/// the name may need 4. The longest slice fits in the smallest share.
const MOST_BYTES: usize = 52 * 1024;

const INLINE_WORDS: usize = 128;

/// Room for the blobs of an event.
pub type Blobs = [MaybeUninit<Blob>; MOST_FIELDS + 1];

pub const BLOBS: Blobs = [MaybeUninit::uninit(); MOST_FIELDS + 1];

/// The quick way, for numbers that have the same names and types as last time. Their blobs point
/// into `fields`. Returns `false` for any others.
#[inline]
pub fn write_familiar(schemas: &Schemas, fields: &[Field<'_>], blobs: &mut Blobs) -> bool {
    let mut guess = &schemas.first;
    fields.len() <= MOST_FIELDS
        && fields.iter().zip(blobs).all(|(field, blob)| {
            let (shape, data) = match &field.source {
                Source::Value(Value::Unsigned(n)) => (Shape::Unsigned, ptr::from_ref(n).cast()),
                Source::Value(Value::Signed(n)) => (Shape::Signed, ptr::from_ref(n).cast()),
                Source::Value(Value::Float(n)) => (Shape::Float, ptr::from_ref(n).cast()),
                _ => return false,
            };
            guess.get().filter(|known| known.is(field.name, shape)).is_some_and(|known| {
                blob.write(Blob { schema: known.id, size: size_of::<u64>(), data });
                guess = &known.next;
                true
            })
        })
}

/// Hands `send` a blob for each field, of which there are at most one more than [`MOST_FIELDS`].
/// Gives `None` if the tool declines the schema of any.
pub fn with_blobs<'a, R>(
    (domain, schemas): (Handle, &Schemas),
    fields: impl Iterator<Item = (&'static str, Value<'a>)>,
    send: impl FnOnce(*const Blob, usize) -> R,
) -> Option<R> {
    let mut blobs = BLOBS;
    let mut words = [MaybeUninit::uninit(); INLINE_WORDS];
    let most = fields.size_hint().1.unwrap_or(MOST_FIELDS);
    let (mut room, mut guess, mut count) =
        (Room { free: &mut words, block: None }, &schemas.first, 0);
    for (blob, (name, value)) in blobs.iter_mut().zip(fields) {
        let (shape, size, data) = room.put(value, most);
        let known = schemas.find(guess, domain, name, shape)?;
        blob.write(Blob { schema: known.id, size, data });
        (guess, count) = (&known.next, count + 1);
    }
    Some(send(blobs.as_ptr().cast(), count))
}

/// Where the values go: on the stack, and once that is full, in a block that fits any event.
struct Room<'a> {
    free: &'a mut [MaybeUninit<u64>],
    block: Option<NonNull<u8>>,
}

/// Each field may take a word more than its share.
type Block = [MaybeUninit<u64>; MOST_BYTES / 8 + 2 * MOST_FIELDS];

impl<'a> Room<'a> {
    /// Copies a value that is one of `count`.
    fn put(&mut self, value: Value<'_>, count: usize) -> (Shape, usize, *const c_void) {
        let mut word = |shape, bits| {
            (shape, size_of::<u64>(), ptr::from_ref(self.take(1)[0].write(bits)).cast())
        };
        match value {
            Value::Unsigned(n) => word(Shape::Unsigned, n),
            Value::Signed(n) => word(Shape::Signed, n.cast_unsigned()),
            Value::Float(n) => word(Shape::Float, n.to_bits()),
            Value::Bool(is_true) => word(Shape::Bool, is_true.into()),
            Value::Integers(all) => {
                let words = self.take(1 + all.iter().len());
                let items = [all.iter().len() as i128].into_iter().chain(all.iter());
                words.iter_mut().zip(items).for_each(|(word, n)| _ = word.write(n as u64));
                let shape = if all.is_signed() { Shape::SignedList } else { Shape::UnsignedList };
                (shape, size_of_val(words), words.as_ptr().cast())
            }
            Value::Text(text) => {
                let pieces = cut(text, MOST_BYTES / count.min(MOST_FIELDS));
                let size = pieces.iter().map(|piece| piece.len()).sum::<usize>();
                let start = self.take(size.div_ceil(8)).as_mut_ptr().cast::<u8>();
                // SAFETY: the words have room for `size` bytes.
                pieces.iter().fold(start, |at, piece| unsafe {
                    at.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                    at.add(piece.len())
                });
                (Shape::Text, size, start.cast_const().cast())
            }
        }
    }

    fn take(&mut self, words: usize) -> &'a mut [MaybeUninit<u64>] {
        if words > self.free.len() && self.block.is_none() {
            let block = self.block.insert(heap::allocate(Layout::new::<Block>()));
            // SAFETY: the block is new, and lives until `self` is dropped.
            self.free = unsafe { block.cast::<Block>().as_mut() };
        }
        self.free.split_off_mut(..words).expect("the block fits every share")
    }
}

impl Drop for Room<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(block) = self.block {
            // SAFETY: `take` allocated it with this layout.
            unsafe { heap::free(block, Layout::new::<Block>()) };
        }
    }
}

/// The pieces of a C string of at most `size` bytes.
fn cut(text: &str, size: usize) -> [&str; 2] {
    const CUT: &str = "…\0";
    if text.len() < size {
        return [text, "\0"];
    }
    let end = (0..=size - CUT.len()).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    [&text[..end], CUT]
}
