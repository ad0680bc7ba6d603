//! The gate, which is the pointer that marked code tests on every call, and the list through which
//! all gates are reset when a setting changes.
//!
//! | A gate holds | Meaning |
//! |---|---|
//! | the `unresolved` route | The site has to resolve its route. The gate is not in the list. |
//! | null | The site is idle: switched off, filtered out, muted, or wanted by no backend. |
//! | another route | The site's ranges go to that route. |
//!
//! Reading a gate is lock-free. A gate is written only through `&mut Gates`, which means that the
//! writer holds the settings lock.

use core::ptr;
use range_sys::atomic_ref::AtomicRef;

pub struct Gate<R: 'static> {
    route: AtomicRef<R>,
    /// The next gate in the linked list of [`Gates`].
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

/// A linked list of the gates that have been resolved since the settings last changed.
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

    /// Stores `route` in `gate`, and adds the gate to the list.
    ///
    /// The caller picked `route` outside the lock, from version `based_on` of the settings. Nothing
    /// is stored if the settings have changed since then, or if another thread has resolved the
    /// gate first.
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
