//! Keeps tail calls from filling the stack.
//!
//! A function's range ends after its last call returns, so that call can't be a jump. That is right
//! for the report, and does no harm unless such calls go on and on, as in an interpreter whose
//! handlers each call the next. So a thread may have only a few of them open. A function that
//! would open another ends its range first.

use crate::marks::{Guard, Mark};
use range_probe::inline::Call;
use std::cell::Cell;
use std::mem::ManuallyDrop;

const MAX_OPEN: u32 = 32;

thread_local!(static OPEN: Cell<u32> = const { Cell::new(0) });

/// One open tail call.
///
/// ```
/// use cargo_ranges_runtime::TailCall;
///
/// let open = std::iter::from_fn(|| (!TailCall::is_one_too_many()).then(TailCall::open));
/// assert_eq!(Vec::from_iter(open).len(), 32);
/// ```
pub struct TailCall(());

impl TailCall {
    /// Whether the function has to end its range before the call.
    #[inline(always)]
    #[must_use]
    pub fn is_one_too_many() -> bool {
        OPEN.get() >= MAX_OPEN
    }

    /// Notes that a call is open, until the result is dropped.
    #[inline(always)]
    #[must_use]
    pub fn open() -> Self {
        OPEN.set(OPEN.get() + 1);
        Self(())
    }
}

impl Drop for TailCall {
    #[inline(always)]
    fn drop(&mut self) {
        // A coroutine may have moved here from another thread.
        OPEN.set(OPEN.get().saturating_sub(1));
    }
}

impl Mark {
    /// Begins a call of a function that may have to end its range before a tail call.
    #[inline(always)]
    pub fn enter_before_tail_call(&'static self) -> TailGuard {
        TailGuard(ManuallyDrop::new(self.enter()).0)
    }
}

/// Ends a call from [`Mark::enter_before_tail_call`] when it is dropped.
///
/// Its destructor is so short that even the code for unwinding inlines it. The guard's address is
/// then never taken, which would keep a tail call from being a jump.
pub struct TailGuard(Option<Call>);

#[inline(never)]
fn end(call: Option<Call>) {
    drop(Guard(call));
}

impl TailGuard {
    /// Ends the call. Unlike `drop`, this is inlined at every level of optimisation.
    #[inline(always)]
    pub fn end(self) {
        end(ManuallyDrop::new(self).0);
    }
}

impl Drop for TailGuard {
    #[inline(always)]
    fn drop(&mut self) {
        end(self.0);
    }
}
