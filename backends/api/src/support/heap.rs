//! Memory from the system's allocator.
//!
//! The global allocator may be marked, and may hold a lock of its own while it calls marked code.

use arrayvec::ArrayVec;
use core::ops::{Deref, Range};

pub use std::alloc::System;

pub type Box<T> = allocator_api2::boxed::Box<T, System>;
pub type Vec<T> = allocator_api2::vec::Vec<T, System>;

pub fn boxed<T>(value: T) -> Box<T> {
    Box::new_in(value, System)
}

/// A vector that holds up to `N` items in place, and moves to the heap when it gets more.
#[derive(Clone)]
pub enum SmallVec<T, const N: usize> {
    Inline(ArrayVec<T, N>),
    Spilled(Vec<T>),
}

impl<T, const N: usize> SmallVec<T, N> {
    #[inline]
    pub const fn new() -> Self {
        Self::Inline(ArrayVec::new_const())
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        match self {
            Self::Inline(items) if !items.is_full() => items.push(item),
            _ => self.spill().push(item),
        }
    }

    /// Adds the items, and gives their positions.
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Range<usize> {
        let start = self.len();
        items.into_iter().for_each(|item| self.push(item));
        start..self.len()
    }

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
            self.spill().extend_from_slice(more);
        }
    }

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
            spilled.extend(items.drain(..));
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
