//! Adding fields to a range that is open.

use super::route::Route;
use crate::backend_trait::Token;
use crate::errno::ErrnoGuard;
use crate::field::Field;
use crate::support::reentrancy::ReentrancyGuard;
use crate::support::text::{STORAGE, Text};
use crate::values::Fields;
use core::marker::PhantomData;

/// A range that stays open for `'a`.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    route: &'static Route,
    token: Token,
    range: PhantomData<(&'a (), *const ())>,
}

impl Target<'_> {
    /// # Safety
    ///
    /// The token is from this route, and its range doesn't end while the target is in use.
    #[inline(always)]
    pub(super) unsafe fn new(route: &'static Route, token: Token) -> Self {
        Self { route, token, range: PhantomData }
    }

    /// Runs `fields`, which ends in a call of [`record`](Self::record), if any backend has the range.
    #[cold]
    #[inline(never)]
    pub fn evaluate(self, mut fields: impl FnMut(Self)) {
        if !self.route.is_unresolved()
            && !self.route.is_inherited()
            && let Some(_guard) = ReentrancyGuard::try_enter()
        {
            let _errno = ErrnoGuard::new();
            fields(self);
        }
    }

    #[inline(never)]
    pub fn record(self, fields: &[Field<'_>]) {
        let mut storage = STORAGE;
        self.route.sink.record(self.token, Fields::format(fields, &mut Text::new(&mut storage)).0);
    }
}
