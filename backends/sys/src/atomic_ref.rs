//! An atomic `Option<&'static T>`.
//!
//! ```
//! use range_sys::atomic_ref::AtomicRef;
//!
//! static LIMIT: AtomicRef<u32> = AtomicRef::empty();
//! assert_eq!((LIMIT.get(), LIMIT.get_or_insert_with(|| 7)), (None, &7));
//! ```

use crate::arena;
use core::marker::PhantomData;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A reference that threads share. Stores are `Release` and loads are `Acquire`, so a thread that
/// reads the reference also sees everything that was written before the store.
pub struct AtomicRef<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T: Sync> Default for AtomicRef<T> {
    fn default() -> Self {
        Self::empty()
    }
}

impl<T: Sync> AtomicRef<T> {
    /// Holds `None`.
    pub const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    /// Holds `value`.
    pub const fn new(value: &'static T) -> Self {
        Self(AtomicPtr::new(ptr::from_ref(value).cast_mut()), PhantomData)
    }

    /// The reference that was stored last.
    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: every pointer that is stored is null or a `&'static T`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// Replaces the reference.
    pub fn set(&self, value: Option<&'static T>) {
        self.0.store(value.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }

    /// Returns the value, after storing `make()` if there is none. Threads that race may each call
    /// `make`. They all get the value that was stored first, and the other values are leaked.
    #[inline]
    pub fn get_or_insert_with(&self, make: impl FnOnce() -> T) -> &'static T {
        self.get().unwrap_or_else(|| self.insert(make))
    }

    #[cold]
    fn insert(&self, make: impl FnOnce() -> T) -> &'static T {
        let new = arena::leak(make());
        let pointer = ptr::from_ref(new).cast_mut();
        _ = self.0.compare_exchange(ptr::null_mut(), pointer, Release, Relaxed);
        self.get().unwrap_or(new)
    }
}
