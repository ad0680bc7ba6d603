//! Memory from the system's allocator.
//!
//! The global allocator may be marked, and may hold a lock of its own while it calls marked code.

use crate::errno::ErrnoGuard;
use core::alloc::{GlobalAlloc, Layout};
use core::ops::Deref;
use core::ptr::NonNull;
use std::alloc::{System, handle_alloc_error};

/// Gives an uninitialized block, of at least one byte.
pub fn allocate(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() > 0);
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { System.alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout))
}

/// # Safety
///
/// `block` came from [`allocate`] with this layout, and is not used again.
pub unsafe fn free(block: NonNull<u8>, layout: Layout) {
    let _errno = ErrnoGuard::new();
    // SAFETY: as the caller promised.
    unsafe { System.dealloc(block.as_ptr(), layout) };
}

/// Moves `value` to the heap, where it stays unless [`take`] gets it back.
pub fn put<T>(value: T) -> NonNull<T> {
    let block = allocate(Layout::new::<T>()).cast();
    // SAFETY: the block is new, and has the layout of a `T`.
    unsafe { block.write(value) };
    block
}

pub fn leak<T>(value: T) -> &'static T {
    // SAFETY: the block is never freed.
    unsafe { put(value).as_ref() }
}

/// # Safety
///
/// `block` came from [`put`], and is not used again.
pub unsafe fn take<T>(block: NonNull<T>) -> T {
    // SAFETY: as the caller promised.
    unsafe {
        let value = block.read();
        free(block.cast(), Layout::new::<T>());
        value
    }
}

/// An owned `str` that is one pointer wide. Its block holds the length, and then the bytes.
pub struct HeapStr(NonNull<usize>);

// SAFETY: it owns its block, which never changes.
unsafe impl Send for HeapStr {}
// SAFETY: as for `Send`.
unsafe impl Sync for HeapStr {}

impl HeapStr {
    pub fn new(text: &str) -> Self {
        let block = allocate(Self::layout(text.len())).cast::<usize>();
        // SAFETY: the block is new, and has room for the length and the bytes.
        unsafe {
            block.write(text.len());
            block.add(1).cast::<u8>().as_ptr().copy_from_nonoverlapping(text.as_ptr(), text.len());
        }
        Self(block)
    }

    fn layout(len: usize) -> Layout {
        Layout::array::<usize>(1 + len.div_ceil(size_of::<usize>())).expect("a str is smaller")
    }
}

impl Deref for HeapStr {
    type Target = str;

    fn deref(&self) -> &str {
        // SAFETY: `new` wrote the length, and then that many bytes of a `str`.
        unsafe {
            let bytes = core::slice::from_raw_parts(self.0.add(1).as_ptr().cast(), self.0.read());
            str::from_utf8_unchecked(bytes)
        }
    }
}

impl Drop for HeapStr {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the block with this layout.
        unsafe { free(self.0.cast(), Self::layout(self.len())) };
    }
}
