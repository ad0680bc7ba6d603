//! Ends the range of a marked statement or operand, which no block can be put around.

use super::form::Form;
use crate::engine::Guard;
use core::marker::PhantomData;

/// A guard, or guards, that the macros end by a call.
///
/// `drop` would do the same. But rustc can't see through that of a skipped range, and then doesn't
/// inline the function into other crates.
pub trait End: Sized {
    fn end(self);

    /// Ends the range once `value` is computed. A block would drop the expression's temporaries early; a
    /// call keeps them to the end of the statement.
    #[inline(always)]
    fn end_after<T>(self, value: T) -> T {
        // A call that is still generic here would keep rustc from inlining this function.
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
/// rustc can't tell early enough that the `range` of a skipped one is always empty, but does see that `is_on` is false.
/// It then leaves no call in the function, which is its condition for inlining that into other crates.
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
/// rustc takes a variable that is borrowed to live until the end of its block. A bare `G` would so
/// keep a future that awaits later from being `Send`.
pub struct Lent<G>(pub G);

/// What stands in for a [`Lent`] guard when rustc decides whether a future is `Send`. It is never
/// borrowed, so it counts only if the statement itself can suspend.
pub struct StandIn<G>(PhantomData<G>);

// SAFETY: the macros keep a `StandIn<G>` for as long as they keep this, and that is `Send` only if `G` is.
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

    /// `is_on` is `false` if the range is skipped, and the guard therefore empty.
    #[inline(always)]
    pub fn end_if(self, is_on: bool, guard: Lent<G>) {
        if is_on { self.end(guard) } else { core::mem::forget(guard) }
    }
}
