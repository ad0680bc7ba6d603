//! A site, and beginning a range that has no lazy options.
//!
//! Only the test of the gate and the test of the guard are inlined into marked code. The rest is
//! behind `#[cold]` calls.

use super::gate::Gate;
use super::guard::{Guard, Open};
use super::resolve::resolve;
use super::route::{Route, UNRESOLVED};
use crate::backend_trait::Token;
use crate::errno::ErrnoGuard;
use crate::form::{Form, Kind, PushPop};
use crate::metadata::Metadata;
use crate::support::atomic_ref::Peeked;
use crate::support::reentrancy::{self, ReentrancyGuard};
use crate::values::Values;
use core::ptr::NonNull;

/// The static behind one range in the source.
#[repr(C)]
pub struct Site {
    pub(super) gate: Gate<Route>,
    pub(super) metadata: Metadata,
}

impl Site {
    pub const fn new(metadata: Metadata) -> Self {
        Self { gate: const { Gate::new(&UNRESOLVED) }, metadata }
    }

    #[inline(always)]
    pub fn open<F: Form>(&'static self, skip: bool) -> Guard<F> {
        if !skip && let Some(route) = self.gate.peek() {
            return Guard::new(self.begin::<F>(route));
        }
        Guard::IDLE
    }

    /// Unlike a function's body, a step can be written twice, which spares it the guard when idle.
    #[inline(always)]
    pub fn around<R>(&'static self, step: impl FnOnce() -> R) -> R {
        let Some(route) = self.gate.peek() else {
            return step();
        };
        let _range = self.begin::<PushPop>(route);
        step()
    }

    #[cold]
    #[inline(never)]
    fn begin<F: Form>(&'static self, route: Peeked<Route>) -> Open<F> {
        #[inline(never)]
        fn indirect<F: Form>(site: &'static Site, route: &'static Route) -> Open<F> {
            let begin = |route| Open::begin(route, &Values::NONE);
            site.if_listening(route, begin).unwrap_or_else(Open::nowhere)
        }

        let route = route.get();
        if matches!(F::KIND, Kind::PushPop) && route.is_direct_and_unguarded() {
            let route = reentrancy::guard_keeping(route, || route.direct.push());
            return Open::new(route, Token::default());
        }
        indirect::<F>(self, route)
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Whether a range that began here now would go to any backend.
    #[inline]
    pub fn is_listening(&'static self) -> bool {
        self.gate.peek().is_some_and(|route| self.if_listening(route.get(), |_| ()).is_some())
    }

    /// Runs `begin` under the guards, if this thread has none yet and a backend wants the range.
    #[inline(always)]
    pub(super) fn if_listening<R>(
        &'static self,
        route: &'static Route,
        begin: impl FnOnce(&'static Route) -> R,
    ) -> Option<R> {
        let _guards = (ReentrancyGuard::try_enter()?, ErrnoGuard::new());
        self.listening(route).map(begin)
    }

    /// The route to the backends that want a range from this thread now. `route` is the gate's.
    #[inline(always)]
    pub(super) fn listening(&'static self, route: &'static Route) -> Option<&'static Route> {
        if route.is_direct() {
            return Some(route);
        }
        if route.is_unresolved() {
            return resolve(&self.gate, &self.metadata)?.listening();
        }
        route.listening()
    }
}

/// A `&'static Site` that a constant may lead to.
///
/// Rust 1.88 rejects a constant from which references lead to a static with atomics in it. It
/// doesn't follow a raw pointer.
pub struct SiteRef(NonNull<Site>);

// SAFETY: it is a shared reference to a `Site`, which is `Sync`.
unsafe impl Send for SiteRef {}
// SAFETY: as for `Send`.
unsafe impl Sync for SiteRef {}

impl SiteRef {
    pub const fn new(site: &'static Site) -> Self {
        // SAFETY: a reference is not null.
        Self(unsafe { NonNull::new_unchecked(core::ptr::from_ref(site).cast_mut()) })
    }

    #[inline(always)]
    pub fn get(&self) -> &'static Site {
        // SAFETY: `new` made the pointer from a `&'static Site`.
        unsafe { self.0.as_ref() }
    }
}
