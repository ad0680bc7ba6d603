//! Values that are kept under a [`Token`] for as long as a range is open.
//!
//! Each value is in a slot. Slots are reused and never freed, so their number is the peak number of
//! values that were stored at once. The low 32 bits of a token are the slot's number. The bits
//! above count the slot's uses, so a stale token finds nothing.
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
    /// The head of the lock-free list of free slots. The low 32 bits are the number of the first
    /// free slot, or zero if there is none. The high 32 bits count the changes to the head, so that
    /// a delayed thread can't mistake a later list for the list that it read (the ABA problem).
    free_head: AtomicU64,
}

struct Slot<T> {
    /// Slots are numbered from 1, because zero ends the free list.
    number: u32,
    next_free: AtomicU32,
    /// The slot's latest token, and that token's value until the value is removed.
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
        Self { slots: Map::new(), slot_count: AtomicU32::new(0), free_head: AtomicU64::new(0) }
    }

    /// Stores `value`, and returns its token, which is never zero and never has its top bit set.
    pub fn insert(&self, value: T) -> Token {
        let next = |first| Some(self.slot(first)?.next_free.load(Relaxed));
        let number = self
            .update_free_head(next)
            .unwrap_or_else(|| self.slot_count.fetch_add(1, Relaxed) + 1);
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
        let (current, value) = &mut *self.slot(token.0 as u32)?.lock();
        value.as_mut().filter(|_| *current == token).map(work)
    }

    /// Removes and returns the token's value, and frees its slot.
    pub fn remove(&self, token: Token) -> Option<T> {
        let slot = self.slot(token.0 as u32)?;
        let value = Some(slot.lock()).filter(|locked| locked.0 == token)?.1.take()?;
        self.update_free_head(|first| {
            slot.next_free.store(first, Relaxed);
            Some(slot.number)
        });
        Some(value)
    }

    fn slot(&self, number: u32) -> Option<&Slot<T>> {
        self.slots.find(hash_number(number as usize), |slot| slot.number == number)
    }

    /// Atomically replaces the number of the first free slot with the result of `new`, and returns
    /// the old number. If `new` returns `None`, nothing changes and the result is `None`.
    fn update_free_head(&self, new: impl Fn(u32) -> Option<u32>) -> Option<u32> {
        let change = |old: u64| Some(((old >> 32) + 1) << 32 | u64::from(new(old as u32)?));
        self.free_head.fetch_update(AcqRel, Acquire, change).ok().map(|old| old as u32)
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
