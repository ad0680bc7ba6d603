//! A box or a count, in one word. That keeps a marked future small, and lets its hook be passed in two
//! registers.

use core::marker::PhantomData;
use core::ptr;
use range_sys::guard::ErrnoGuard;
use range_sys::heap::{Box, System};

/// Nothing is null, and a count has the lowest bit set, which the address of a `T` never has.
pub struct Word<T>(*mut T, PhantomData<Box<T>>);

// SAFETY: it owns a `Box<T>`, or nothing.
unsafe impl<T: Send> Send for Word<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Word<T> {}

impl<T> Word<T> {
    pub const EMPTY: Self = Self(ptr::null_mut(), PhantomData);
    pub const ZERO: Self = Self(ptr::without_provenance_mut(1), PhantomData);

    pub fn of_box(value: Box<T>) -> Self {
        const { assert!(align_of::<T>() > 1) };
        Self(Box::into_raw(value), PhantomData)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_null()
    }

    /// If this is a count, adds one to it unless it is at its limit, and gives what it was.
    #[inline(always)]
    pub fn count_one(&mut self) -> Option<u16> {
        let count = is_count(self.0).then_some((self.0.addr() >> 1) as u16)?;
        self.0 = ptr::without_provenance_mut(usize::from(count.saturating_add(1)) << 1 | 1);
        Some(count)
    }

    #[inline(always)]
    pub fn boxed(&mut self) -> Option<&mut T> {
        // SAFETY: what is neither a count nor null is from the box that this owns.
        if is_count(self.0) { None } else { unsafe { self.0.as_mut() } }
    }
}

#[inline(always)]
fn is_count<T>(word: *mut T) -> bool {
    word.addr() & 1 == 1
}

impl<T> Drop for Word<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.is_empty() {
            // SAFETY: the word is used no more.
            unsafe { free(self.0) };
        }
    }
}

/// # Safety
///
/// `word` has to be that of a [`Word`] that is not empty, and is used no more.
#[cold]
#[inline(never)]
unsafe fn free<T>(word: *mut T) {
    if !is_count(word) {
        let _errno = ErrnoGuard::save();
        // SAFETY: as the caller promised.
        drop(unsafe { Box::from_raw_in(word, System) });
    }
}
