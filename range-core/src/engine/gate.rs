//! The pointer that a range tests, and the list that keeps all of them up to date.
//!
//! | A gate holds | Meaning |
//! |---|---|
//! | the `unresolved` route | The site has to resolve its route. It is in no list. |
//! | null | Idle: switched off, filtered out, or nobody listens. |
//! | another route | Ranges go there. |
//!
//! Reading a gate takes no lock. It is written only through `&mut Gates`, that is, under the lock.

use core::ptr;
use range_sys::atomic_ref::AtomicRef;

pub struct Gate<R: 'static> {
    route: AtomicRef<R>,
    next: AtomicRef<Gate<R>>,
}

impl<R: Sync> Gate<R> {
    pub const fn new(unresolved: &'static R) -> Self {
        Self { route: AtomicRef::new(unresolved), next: AtomicRef::empty() }
    }

    #[inline(always)]
    pub fn route(&self) -> Option<&'static R> {
        self.route.get()
    }
}

/// The gates that have been resolved since the settings last changed.
pub struct Gates<R: 'static> {
    unresolved: &'static R,
    first: Option<&'static Gate<R>>,
    version: Version,
}

/// Counts the changes of the settings.
#[derive(Clone, Copy, PartialEq)]
pub struct Version(u64);

impl<R: Sync> Gates<R> {
    pub const fn new(unresolved: &'static R) -> Self {
        Self { unresolved, first: None, version: Version(0) }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// Stores a route that was resolved, outside the lock, from the settings of `based_on`.
    /// It does nothing if those have changed since, or if another thread got there first.
    pub fn resolve(
        &mut self,
        gate: &'static Gate<R>,
        route: Option<&'static R>,
        based_on: Version,
    ) {
        let is_unresolved = gate.route.get().is_some_and(|old| ptr::eq(old, self.unresolved));
        if is_unresolved && based_on == self.version {
            gate.next.set(self.first.replace(gate));
            gate.route.set(route);
        }
    }

    /// Makes every site resolve its route again.
    pub fn reset(&mut self) {
        self.version.0 += 1;
        while let Some(gate) = self.first {
            gate.route.set(Some(self.unresolved));
            self.first = gate.next.get();
        }
    }
}
