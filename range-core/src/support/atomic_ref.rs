//! An atomic `Option<&'static T>`.

use super::heap;
use core::marker::PhantomData;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, fence};

pub struct AtomicRef<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

/// A reference that was loaded with no ordering, so that what it points to can't be read yet.
pub struct Peeked<T: 'static>(NonNull<T>);

impl<T: Sync> AtomicRef<T> {
    pub const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    pub const fn new(value: &'static T) -> Self {
        Self(AtomicPtr::new(ptr::from_ref(value).cast_mut()), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: every pointer that is stored is null or lives for ever.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// A plain load, on every processor. Only a caller that goes on to the value pays for more.
    #[inline(always)]
    pub fn peek(&self) -> Option<Peeked<T>> {
        NonNull::new(self.0.load(Relaxed)).map(Peeked)
    }

    pub fn set(&self, value: Option<&'static T>) {
        self.0.store(value.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }

    /// Gives the value, after storing `make()` if there is none. Threads that race may each make
    /// one. They all get the first, and the others are dropped.
    #[inline]
    pub fn get_or_insert_with(&self, make: impl FnOnce() -> T) -> &'static T {
        self.get().unwrap_or_else(|| self.insert(make))
    }

    #[cold]
    #[inline(never)]
    fn insert(&self, make: impl FnOnce() -> T) -> &'static T {
        let new = heap::put(make());
        match self.0.compare_exchange(ptr::null_mut(), new.as_ptr(), AcqRel, Acquire) {
            // SAFETY: the block is now never freed.
            Ok(_) => unsafe { new.as_ref() },
            // SAFETY: no other thread has seen `new`. `first` is not null, so it lives for ever.
            Err(first) => unsafe {
                drop(heap::take(new));
                &*first
            },
        }
    }
}

impl<T> Peeked<T> {
    #[inline]
    pub fn get(self) -> &'static T {
        fence(Acquire);
        // SAFETY: the value lives for ever, and the fence pairs with the store that published it.
        unsafe { self.0.as_ref() }
    }
}
