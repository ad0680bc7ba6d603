//! What `nvtx_record!` can add fields to.

use crate::engine::{self, Guard, Saved, Target};
use crate::form::Form;
use crate::hook::Hook;
use crate::start::StartGuard;

#[diagnostic::on_unimplemented(
    message = "`nvtx_record!` cannot add fields to `{Self}`",
    label = "expected the `StartGuard` from `nvtx_start!`, or a reference to it"
)]
pub trait Recordable {
    /// Calls `then` if the range is open.
    fn with_target(&self, then: impl FnOnce(Target<'_>));
}

#[inline(always)]
pub fn record<R: Recordable + ?Sized>(range: &R, fields: impl FnMut(Target<'_>)) {
    range.with_target(move |target| target.evaluate(fields));
}

#[diagnostic::do_not_recommend]
impl<F: Form> Recordable for Guard<F> {
    #[inline(always)]
    fn with_target(&self, then: impl FnOnce(Target<'_>)) {
        if let Some(target) = self.target() {
            then(target);
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T> Recordable for StartGuard<T> {
    #[inline(always)]
    fn with_target(&self, then: impl FnOnce(Target<'_>)) {
        self.range.with_target(then);
    }
}

macro_rules! through {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R: Recordable + ?Sized> Recordable for $reference {
            #[inline(always)]
            fn with_target(&self, then: impl FnOnce(Target<'_>)) {
                R::with_target(self, then);
            }
        }
    )*};
}

through!(&R, &mut R);

/// Stands for a range that a `cfg_attr` has left out.
pub struct LeftOut;

#[diagnostic::do_not_recommend]
impl Recordable for LeftOut {
    #[inline(always)]
    fn with_target(&self, _: impl FnOnce(Target<'_>)) {}
}

/// Stands for the range of the poll in progress, which [`RecordedPolls`] has opened.
pub struct CurrentPoll;

#[diagnostic::do_not_recommend]
impl Recordable for CurrentPoll {
    #[inline(always)]
    fn with_target(&self, then: impl FnOnce(Target<'_>)) {
        engine::with_current_poll(then);
    }
}

/// `per_poll`, on a future that has `nvtx_record!` in it.
pub struct RecordedPolls(pub Saved);

impl Hook for RecordedPolls {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        self.0.around_as_current(step)
    }
}

/// The guard of a marked `let` that has `nvtx_record!` in it. Once it is borrowed, rustc takes it
/// to last until the end of the block, and it would keep a future that awaits later from being `Send`.
pub struct EndsWithStatement<G>(pub G);

// SAFETY: the macro drops it after its statement. If that can suspend, `G` is `Send` anyway.
unsafe impl<G> Send for EndsWithStatement<G> {}
