//! Values that are kept under a [`Token`] for as long as a range is open.
//!
//! Unlike an address, a token that is wrong can't reach freed memory. A slot is never freed, but is
//! used again, so there are as many slots as there have been values at once.

use super::map::{Map, hash_number};
use crate::backend::Token;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Slab<T: 'static> {
    slots: Map<Slot<T>>,
    slot_count: AtomicU32,
    /// The low half is the number of the first free slot, or zero. The high half counts the changes,
    /// so that a thread which was delayed can't mistake a later list for the one that it read.
    free: AtomicU64,
}

struct Slot<T> {
    /// From 1.
    number: u32,
    next_free: AtomicU32,
    value: Mutex<Option<T>>,
}

impl<T> Slot<T> {
    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Send> Slab<T> {
    pub const fn new() -> Self {
        Self { slots: Map::new(), slot_count: AtomicU32::new(0), free: AtomicU64::new(0) }
    }

    /// The token is never zero, and fits in 32 bits.
    pub fn insert(&self, value: T) -> Token {
        let next = |first| Some(self.slot(Token(u64::from(first)))?.next_free.load(Relaxed));
        let number =
            self.change_free(next).unwrap_or_else(|| self.slot_count.fetch_add(1, Relaxed) + 1);
        let new = || Slot { number, next_free: AtomicU32::new(0), value: Mutex::new(None) };
        let slot =
            self.slots.find_or_add(hash_number(number as usize), |slot| slot.number == number, new);
        *slot.lock() = Some(value);
        Token(number.into())
    }

    pub fn with<R>(&self, token: Token, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.slot(token)?.lock().as_mut().map(work)
    }

    pub fn remove(&self, token: Token) -> Option<T> {
        let slot = self.slot(token)?;
        let value = slot.lock().take()?;
        self.change_free(|first| {
            slot.next_free.store(first, Relaxed);
            Some(slot.number)
        });
        Some(value)
    }

    fn slot(&self, Token(number): Token) -> Option<&Slot<T>> {
        self.slots.find(hash_number(number as usize), |slot| u64::from(slot.number) == number)
    }

    /// Replaces the number of the first free slot, unless `new` gives `None`. Returns the old one.
    fn change_free(&self, new: impl Fn(u32) -> Option<u32>) -> Option<u32> {
        let change = |old: u64| Some(((old >> 32) + 1) << 32 | u64::from(new(old as u32)?));
        self.free.fetch_update(AcqRel, Acquire, change).ok().map(|old| old as u32)
    }
}

impl<T: Send> Default for Slab<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[test]
fn threads_get_their_own_values_back_and_slots_are_used_again() {
    static SLAB: Slab<u32> = Slab::new();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                for round in 0..10_000 {
                    let values = [thread, round];
                    let tokens = values.map(|value| SLAB.insert(value));
                    assert_eq!(tokens.map(|token| SLAB.remove(token)), values.map(Some));
                }
            });
        }
    });
    assert!(SLAB.slot_count.load(Relaxed) <= 8);
    assert_eq!([0, 1, 99].map(|number| SLAB.remove(Token(number))), [None; 3]);
}
