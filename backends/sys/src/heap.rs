//! Memory from the system's allocator.
//!
//! range-core and its backends avoid the global allocator, because that may be marked code, and may
//! hold a lock of its own while it opens a range.
//!
//! ```
//! let mut numbers = range_sys::heap::SmallVec::<u8, 2>::new();
//! assert_eq!(numbers.extend([1, 2, 3]), 0..3);
//! assert_eq!(*numbers, [1, 2, 3]);
//! ```

use arrayvec::ArrayVec;
use core::ops::{Deref, DerefMut, Range};
use core::ptr;

pub use std::alloc::System;

/// A `Box` in the system's allocator.
pub type Box<T> = allocator_api2::boxed::Box<T, System>;
/// A `Vec` in the system's allocator.
pub type Vec<T> = allocator_api2::vec::Vec<T, System>;

/// Moves `value` into a [`Box`].
pub fn boxed<T>(value: T) -> Box<T> {
    Box::new_in(value, System)
}

/// A vector that holds up to `N` items in place, and moves to the heap when it gets more.
#[derive(Clone)]
pub enum SmallVec<T, const N: usize> {
    /// The items, while they fit.
    Inline(ArrayVec<T, N>),
    /// The items, once there have been too many.
    Spilled(Vec<T>),
}

impl<T, const N: usize> SmallVec<T, N> {
    /// An empty vector.
    #[inline]
    pub const fn new() -> Self {
        Self::Inline(ArrayVec::new_const())
    }

    /// Adds an item.
    #[inline]
    pub fn push(&mut self, item: T) {
        match self {
            Self::Inline(items) if !items.is_full() => items.push(item),
            _ => self.push_spilled(item),
        }
    }

    #[cold]
    #[inline(never)]
    fn push_spilled(&mut self, item: T) {
        self.spill().push(item);
    }

    /// Adds the items, and gives their positions.
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Range<usize> {
        let start = self.len();
        items.into_iter().for_each(|item| self.push(item));
        start..self.len()
    }

    /// Adds copies of the items.
    #[inline]
    pub fn extend_from_slice(&mut self, more: &[T])
    where
        T: Copy,
    {
        let fits = match self {
            Self::Inline(items) => items.try_extend_from_slice(more).is_ok(),
            Self::Spilled(_) => false,
        };
        if !fits {
            self.extend_spilled(more);
        }
    }

    #[cold]
    #[inline(never)]
    fn extend_spilled(&mut self, more: &[T])
    where
        T: Copy,
    {
        self.spill().extend_from_slice(more);
    }

    /// Drops the items from position `len` on.
    pub fn truncate(&mut self, len: usize) {
        match self {
            Self::Inline(items) => items.truncate(len),
            Self::Spilled(items) => items.truncate(len),
        }
    }

    #[cold]
    fn spill(&mut self) -> &mut Vec<T> {
        if let Self::Inline(items) = self {
            let mut spilled = Vec::with_capacity_in(2 * N, System);
            // SAFETY: `spilled` has room for the items. The inline vector's length becomes zero, so
            // no item is dropped twice.
            unsafe {
                ptr::copy_nonoverlapping(items.as_ptr(), spilled.as_mut_ptr(), items.len());
                spilled.set_len(items.len());
                items.set_len(0);
            }
            *self = Self::Spilled(spilled);
        }
        let Self::Spilled(items) = self else { unreachable!() };
        items
    }
}

impl<T, const N: usize> Default for SmallVec<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize> Deref for SmallVec<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Inline(items) => items,
            Self::Spilled(items) => items,
        }
    }
}

impl<T, const N: usize> DerefMut for SmallVec<T, N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Inline(items) => items,
            Self::Spilled(items) => items,
        }
    }
}
