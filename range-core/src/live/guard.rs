//! Ending a range.

use super::record::Target;
use super::route::{Route, UNRESOLVED};
use crate::backend_trait::Token;
use crate::errno::ErrnoGuard;
use crate::form::{Form, Kind};
use crate::support::reentrancy::ReentrancyGuard;
use crate::values::Values;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// A range that has begun, and ends when this is dropped. It fits in two registers.
#[repr(C)]
pub struct Open<F: Form> {
    token: Token,
    route: &'static Route,
    form: PhantomData<F>,
}

impl<F: Form> Open<F> {
    /// Stands for a range that nobody wanted after all.
    #[inline]
    pub(super) fn nowhere() -> Self {
        Self::new(&UNRESOLVED, Token(0))
    }

    #[inline(always)]
    pub(super) const fn new(route: &'static Route, token: Token) -> Self {
        Self { route, token, form: PhantomData }
    }

    #[inline]
    pub(super) fn begin(route: &'static Route, values: &Values<'_>) -> Self {
        Self::new(route, route.sink.begin(values))
    }

    #[inline(always)]
    pub(super) fn target(&self) -> Target<'_> {
        // SAFETY: the range is open for as long as `self` lives.
        unsafe { Target::new(self.route, self.token) }
    }
}

impl<F: Form> Drop for Open<F> {
    #[inline(always)]
    fn drop(&mut self) {
        if matches!(F::KIND, Kind::PushPop | Kind::StartEnd) {
            end::<F>(self.token, self.route);
        }
    }
}

/// What marked code holds: an `Option<Open>` with a flag of its own.
///
/// With that flag, the optimizer gives a small function an idle path that never tests the guard,
/// which saves three instructions.
pub struct Guard<F: Form> {
    is_open: bool,
    open: MaybeUninit<Open<F>>,
}

impl<F: Form> Guard<F> {
    pub(super) const IDLE: Self = Self { is_open: false, open: MaybeUninit::uninit() };

    #[inline(always)]
    pub(super) fn new(open: Open<F>) -> Self {
        Self { is_open: true, open: MaybeUninit::new(open) }
    }

    /// Where `nvtx_record!` sends its fields, if the range is open.
    #[inline(always)]
    pub fn target(&self) -> Option<Target<'_>> {
        // SAFETY: `new` set both fields.
        self.is_open.then(|| unsafe { self.open.assume_init_ref() }.target())
    }
}

impl<F: Form> Drop for Guard<F> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_open {
            // SAFETY: `new` set both fields, and this is the last use.
            unsafe { self.open.assume_init_read() };
        }
    }
}

// Being generic, these are compiled into the first crate that uses them. In a program a thread-local
// takes one instruction, and in a library a few more. So nothing in this crate may instantiate them.
#[cold]
#[inline(never)]
fn end<F: Form>(token: Token, route: &'static Route) {
    #[inline(never)]
    #[expect(clippy::extra_unused_type_parameters)]
    fn indirect<F>(token: Token, route: &'static Route) {
        let _guards = (ReentrancyGuard::enter(), ErrnoGuard::new());
        route.end(token);
    }

    if matches!(F::KIND, Kind::PushPop) && route.is_direct() {
        let _guard = ReentrancyGuard::enter();
        return route.direct.pop();
    }
    indirect::<F>(token, route);
}
