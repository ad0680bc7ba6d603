//! Ends the range of a marked statement or operand. Such code can't be wrapped in a block, which
//! would hide its variables or drop its temporaries early.

use super::form::Form;
use crate::engine::Guard;
use core::marker::PhantomData;

/// A guard, or guards, that the macros end by a call.
///
/// Calling `drop` would have the same effect. But rustc can't tell that dropping the guard of a
/// skipped range does nothing, and then doesn't inline the marked function into other crates.
pub trait End: Sized {
    fn end(self);

    /// Ends the range once `value` is computed. A block would drop the expression's temporaries early; a
    /// call keeps them to the end of the statement.
    #[inline(always)]
    fn end_after<T>(self, value: T) -> T {
        // With ranges compiled out, a call of the generic `end` would keep rustc from inlining this
        // function.
        #[cfg(feature = "runtime")]
        self.end();
        #[cfg(not(feature = "runtime"))]
        let _dropped = self;
        value
    }
}

impl<F: Form> End for Guard<F> {
    #[inline(always)]
    fn end(self) {
        Guard::end(self);
    }
}

/// The guard of a range that has `skip_if`, or the target of `nvtx_record!` on such a range.
///
/// rustc inlines a function into other crates only if no call is left in it. It can't tell early
/// enough that `range` is always empty when the range is skipped, but it does see that `is_on` is
/// false, and so removes the calls that depend on `is_on`.
pub struct Skippable<R> {
    pub is_on: bool,
    pub range: R,
}

impl<G: End> End for Skippable<G> {
    #[inline(always)]
    fn end(self) {
        if self.is_on { self.range.end() } else { core::mem::forget(self.range) }
    }

    #[inline(always)]
    fn end_after<T>(self, value: T) -> T {
        if self.is_on {
            return self.range.end_after(value);
        }
        core::mem::forget(self.range);
        value
    }
}

impl End for () {
    #[inline(always)]
    fn end(self) {}
}

/// A metric's timer, and the guards that began before it.
impl<Timer, Rest: End> End for (Timer, Rest) {
    #[inline(always)]
    fn end(self) {
        drop(self.0);
        self.1.end();
    }
}

/// The guard of a marked `let` that has `nvtx_record!` in it.
///
/// `nvtx_record!` borrows the guard, and rustc assumes that a borrowed variable lives until the end
/// of its block. A bare push/pop guard would therefore keep the future from being `Send` if the
/// block awaits later, even though the range has ended by then. So `Lent` is always `Send`, and a
/// [`StandIn`] carries the real requirement.
pub struct Lent<G>(pub G);

/// Represents a [`Lent`] guard when rustc decides whether a future is `Send`. A `StandIn` is never
/// borrowed, so rustc counts it as held across an `.await` only if the marked statement itself can
/// suspend.
pub struct StandIn<G>(PhantomData<G>);

// SAFETY: the macros keep a `StandIn<G>` alive for as long as the `Lent<G>`, and `StandIn<G>` is
// `Send` only if `G` is.
unsafe impl<G> Send for Lent<G> {}

#[inline(always)]
pub fn lend<G>(guard: G) -> (Lent<G>, StandIn<G>) {
    (Lent(guard), StandIn(PhantomData))
}

impl<G: End> StandIn<G> {
    #[inline(always)]
    pub fn end(self, guard: Lent<G>) {
        guard.0.end();
    }

    /// Ends the range if `is_on`. Otherwise the range was skipped, and the guard is empty.
    #[inline(always)]
    pub fn end_if(self, is_on: bool, guard: Lent<G>) {
        if is_on { self.end(guard) } else { core::mem::forget(guard) }
    }
}
