//! What `nvtx_record!` can add fields to.

use super::form::Form;
use super::statement::Skippable;
use crate::engine::{self, Guard, OpenRange, Target};

#[diagnostic::on_unimplemented(
    message = "`nvtx_record!` cannot add fields to `{Self}`",
    label = "expected the `StartGuard` from `nvtx_start!`, or a reference to it"
)]
pub trait Recordable {
    /// Returns `false` if `skip_if` has removed the range. This is separate from `open_range`
    /// because rustc can fold it to a constant early enough to inline the function; see
    /// [`Skippable`].
    #[inline(always)]
    fn is_on(&self) -> bool {
        true
    }

    fn open_range(&self) -> Option<OpenRange>;
}

#[diagnostic::do_not_recommend]
impl<F: Form> Recordable for Guard<F> {
    #[inline(always)]
    fn open_range(&self) -> Option<OpenRange> {
        self.target().range()
    }
}

#[diagnostic::do_not_recommend]
impl<F: Form> Recordable for Target<'_, F> {
    #[inline(always)]
    fn open_range(&self) -> Option<OpenRange> {
        self.range()
    }
}

#[diagnostic::do_not_recommend]
impl<R: Recordable> Recordable for Skippable<R> {
    #[inline(always)]
    fn is_on(&self) -> bool {
        self.is_on
    }

    #[inline(always)]
    fn open_range(&self) -> Option<OpenRange> {
        self.range.open_range()
    }
}

macro_rules! through {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R: Recordable + ?Sized> Recordable for $reference {
            #[inline(always)]
            fn open_range(&self) -> Option<OpenRange> {
                R::open_range(self)
            }
        }
    )*};
}

through!(&R, &mut R);

/// A target that discards the fields. It stands in for a range that doesn't exist, such as one that
/// a `cfg_attr` has left out.
pub struct LeftOut;

#[diagnostic::do_not_recommend]
impl Recordable for LeftOut {
    #[inline(always)]
    fn open_range(&self) -> Option<OpenRange> {
        None
    }
}

/// Stands for the range of the poll in progress, under `per_poll`.
pub struct CurrentPoll;

#[diagnostic::do_not_recommend]
impl Recordable for CurrentPoll {
    #[inline(always)]
    fn open_range(&self) -> Option<OpenRange> {
        engine::current_poll()
    }
}
