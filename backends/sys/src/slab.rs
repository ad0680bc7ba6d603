//! Values that are kept under a [`Token`] for as long as a range is open.
//!
//! A slot is never freed, but is used again, so there are as many slots as there have been values at once. A token
//! has the slot's number in its low half and a count of the slot's uses above that, so an old token finds nothing.
//!
//! ```
//! static OPEN: range_sys::slab::Slab<&str> = range_sys::slab::Slab::new();
//! let token = OPEN.insert("request");
//! assert_eq!([OPEN.remove(token), OPEN.remove(token)], [Some("request"), None]);
//! ```

use crate::map::{Map, hash_number};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicU32, AtomicU64};
use range_backend::Token;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Values that any thread can reach by their tokens.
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
    /// The latest token, and its value until that is removed.
    value: Mutex<(Token, Option<T>)>,
}

impl<T> Slot<T> {
    fn lock(&self) -> MutexGuard<'_, (Token, Option<T>)> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Send> Slab<T> {
    /// An empty slab.
    pub const fn new() -> Self {
        Self { slots: Map::new(), slot_count: AtomicU32::new(0), free: AtomicU64::new(0) }
    }

    /// Keeps `value`, and gives its token, which is never zero and never has its top bit set.
    pub fn insert(&self, value: T) -> Token {
        let next = |first| Some(self.slot(first)?.next_free.load(Relaxed));
        let number =
            self.change_free(next).unwrap_or_else(|| self.slot_count.fetch_add(1, Relaxed) + 1);
        let new = || {
            let value = Mutex::new((Token(number.into()), None));
            Slot { number, next_free: AtomicU32::new(0), value }
        };
        let slot =
            self.slots.find_or_add(hash_number(number as usize), |slot| slot.number == number, new);
        let (token, place) = &mut *slot.lock();
        (token.0, *place) = ((token.0 + (1 << 32)) % (1 << 63), Some(value));
        *token
    }

    /// Runs `work` on the token's value, under that value's lock.
    pub fn with<R>(&self, token: Token, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let (own, value) = &mut *self.slot(token.0 as u32)?.lock();
        value.as_mut().filter(|_| *own == token).map(work)
    }

    /// Takes the token's value out.
    pub fn remove(&self, token: Token) -> Option<T> {
        let slot = self.slot(token.0 as u32)?;
        let value = Some(slot.lock()).filter(|locked| locked.0 == token)?.1.take()?;
        self.change_free(|first| {
            slot.next_free.store(first, Relaxed);
            Some(slot.number)
        });
        Some(value)
    }

    fn slot(&self, number: u32) -> Option<&Slot<T>> {
        self.slots.find(hash_number(number as usize), |slot| slot.number == number)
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

    let old = SLAB.insert(1);
    SLAB.remove(old);
    let new = SLAB.insert(2);
    assert_eq!([old, new].map(|token| SLAB.with(token, |value| *value)), [None, Some(2)]);
}
