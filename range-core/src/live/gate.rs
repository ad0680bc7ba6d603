//! The pointer that a range tests, and the list that keeps all of them up to date.
//!
//! | A gate holds | Meaning |
//! |---|---|
//! | the `unresolved` route | The site has to work its route out. It is in no list. |
//! | null | Idle: switched off, filtered out, or nobody listens. |
//! | another route | Ranges go there. |
//!
//! Reading a gate takes no lock. It is written only through `&mut Gates`, that is, under the lock.

use crate::support::atomic_ref::{AtomicRef, Peeked};
use core::ptr;

pub struct Gate<R: 'static> {
    route: AtomicRef<R>,
    next: AtomicRef<Gate<R>>,
}

impl<R: Sync> Gate<R> {
    pub const fn new(unresolved: &'static R) -> Self {
        Self { route: AtomicRef::new(unresolved), next: AtomicRef::empty() }
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<Peeked<R>> {
        self.route.peek()
    }
}

/// The gates that have been resolved since the settings last changed.
pub struct Gates<R: 'static> {
    unresolved: &'static R,
    first: Option<&'static Gate<R>>,
    generation: Generation,
}

/// Counts the changes of the settings.
#[derive(Clone, Copy, PartialEq)]
pub struct Generation(u64);

impl<R: Sync> Gates<R> {
    pub const fn new(unresolved: &'static R) -> Self {
        Self { unresolved, first: None, generation: Generation(0) }
    }

    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Stores a route that was worked out, outside the lock, from the settings of `generation`.
    /// It does nothing if those have changed since, or if another thread got there first.
    pub fn resolve(&mut self, gate: &'static Gate<R>, route: Option<&'static R>, of: Generation) {
        let is_unresolved = gate.route.get().is_some_and(|old| ptr::eq(old, self.unresolved));
        if is_unresolved && of == self.generation {
            gate.next.set(self.first.replace(gate));
            gate.route.set(route);
        }
    }

    /// Makes every site work its route out again.
    pub fn reset(&mut self) {
        self.generation.0 += 1;
        while let Some(gate) = self.first {
            gate.route.set(Some(self.unresolved));
            self.first = gate.next.get();
        }
    }
}
