//! Keeps the range path from recursing.

use core::cell::Cell;
use core::marker::PhantomData;

std::thread_local! {
    // It has no destructor, so it is there for as long as the thread runs.
    static BUSY: Cell<bool> = const { Cell::new(false) };
}

/// While one lives, marked code on this thread opens no range and evaluates no option.
pub struct Busy {
    was_busy: bool,
    _not_send: PhantomData<*const ()>,
}

impl Busy {
    /// Makes this thread busy, whether or not it is already.
    #[inline(always)]
    pub fn force() -> Self {
        Self { was_busy: BUSY.replace(true), _not_send: PhantomData }
    }

    /// Makes this thread busy, unless it is already.
    #[inline(always)]
    pub(super) fn enter() -> Option<Self> {
        (!BUSY.get()).then(|| {
            BUSY.set(true);
            Self { was_busy: false, _not_send: PhantomData }
        })
    }
}

impl Drop for Busy {
    #[inline(always)]
    fn drop(&mut self) {
        BUSY.set(self.was_busy);
    }
}
