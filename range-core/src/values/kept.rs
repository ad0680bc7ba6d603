//! A copy of a call's details that outlives the call.

use super::call::Details;
use super::fields::{Fields, typed};
use crate::field::{Field, Integer, Source, Value};
use crate::support::heap;
use core::alloc::Layout;
use core::ptr::NonNull;

/// It is one pointer wide, and one allocation: a [`Header`], and then all that this refers to.
pub struct Kept(NonNull<u64>);

struct Header {
    layout: Layout,
    details: Details<'static>,
}

// SAFETY: it owns its block, which never changes, and in which no field borrows from the caller.
unsafe impl Send for Kept {}
// SAFETY: as for `Send`.
unsafe impl Sync for Kept {}

/// How many words a run of `len` values takes.
fn words<T>(len: usize) -> usize {
    const { assert!(align_of::<T>() <= size_of::<u64>()) };
    (size_of::<T>() * len).div_ceil(size_of::<u64>())
}

/// The part of a block that is still free.
struct Room(NonNull<u64>);

impl Room {
    /// # Safety
    ///
    /// There is room for the items, and the result is not used once the block is freed.
    unsafe fn put<T>(&mut self, items: impl ExactSizeIterator<Item = T>) -> &'static mut [T] {
        let (start, len) = (self.0.cast::<T>(), items.len());
        // SAFETY: as the caller promised. The iterators here are true to their lengths.
        unsafe {
            self.0 = self.0.add(words::<T>(len));
            items.enumerate().for_each(|(index, item)| start.add(index).write(item));
            core::slice::from_raw_parts_mut(start.as_ptr(), len)
        }
    }
}

impl Kept {
    pub fn new(&Details { site, parts, fields: Fields { list, texts } }: &Details<'_>) -> Self {
        let integers = list.iter().map(|field| match typed(field) {
            Some(Value::Integers(all)) => all.iter().len(),
            _ => 0,
        });
        let size = words::<Header>(1)
            + words::<Field<'_>>(list.len())
            + words::<u64>(integers.sum())
            + words::<u8>(parts.len())
            + words::<u8>(texts.len());
        let layout = Layout::from_size_align(size * 8, 8).expect("it is in memory already");
        let block = heap::allocate(layout).cast::<u64>();

        // SAFETY: `size` counts each of these, and `details` lends them for no longer than `self`.
        unsafe {
            let mut room = Room(block.add(words::<Header>(1)));
            let blank =
                |field: &Field<'_>| Field { name: field.name, source: Source::Display(&"") };
            let copies = room.put(list.iter().map(blank));
            for (copy, field) in copies.iter_mut().zip(list) {
                copy.source = Source::Value(match typed(field) {
                    Some(Value::Unsigned(n)) => Value::Unsigned(n),
                    Some(Value::Signed(n)) => Value::Signed(n),
                    Some(Value::Float(n)) => Value::Float(n),
                    Some(Value::Bool(is_true)) => Value::Bool(is_true),
                    Some(Value::Integers(all)) => Value::Integers(match all.is_signed() {
                        true => i64::integers(room.put(all.iter().map(|n| n as i64))),
                        false => u64::integers(room.put(all.iter().map(|n| n as u64))),
                    }),
                    Some(Value::Text(_)) | None => continue,
                });
            }
            let [parts, texts] =
                [parts, texts].map(|text| str::from_utf8_unchecked(room.put(text.bytes())));
            let details = Details { site, parts, fields: Fields { list: copies, texts } };
            block.cast().write(Header { layout, details });
        }
        Self(block)
    }

    fn header(&self) -> &Header {
        // SAFETY: `new` wrote it there.
        unsafe { self.0.cast().as_ref() }
    }

    pub fn details(&self) -> &Details<'_> {
        &self.header().details
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the block with this layout.
        unsafe { heap::free(self.0.cast(), self.header().layout) };
    }
}
