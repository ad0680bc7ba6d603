//! The guards that marked code holds while a range is open.

use super::route::OpenRange;
use crate::marked::form::Form;
use core::marker::PhantomData;
use range_backend::Kind;

/// A range that ends when this is dropped.
///
/// A marked function assigns an `Open` to its guard variable only if the gate is not null. rustc's
/// drop flag for that variable then records whether there is a range to end, and a range that is
/// skipped at compile time leaves no destructor call behind.
pub struct Open<F: Form> {
    pub(super) range: OpenRange,
    form: PhantomData<F>,
}

impl<F: Form> Open<F> {
    #[inline(always)]
    pub(super) fn new(range: OpenRange) -> Self {
        Self { range, form: PhantomData }
    }

    #[inline(always)]
    pub fn target(&self) -> Target<'_, F> {
        Target(Some(self))
    }
}

impl<F: Form> Drop for Open<F> {
    #[inline(always)]
    fn drop(&mut self) {
        match F::KIND {
            Kind::PushPop | Kind::StartEnd => end::<F>(self.range),
            _ => {}
        }
    }
}

/// Ends `range`.
///
/// The unused type parameter makes rustc compile this function into the crate that has the range.
/// In an executable, reaching the re-entrancy guard's thread-local then takes one instruction,
/// whereas code compiled into a library needs a few more.
#[cold]
#[inline(never)]
#[expect(clippy::extra_unused_type_parameters)]
fn end<F>(range: OpenRange) {
    range.end();
}

/// The form of the guards that the engine itself holds.
///
/// If the engine used [`StartEnd`](crate::marked::form::StartEnd), this crate would instantiate
/// [`end`] for that type, and marked code would reuse the slower library copy instead of its own.
pub struct Internal;

impl Form for Internal {
    const KIND: Kind = Kind::StartEnd;
}

/// An open range or nothing. Generated code uses this instead of a conditionally assigned `Open`
/// where the guard has to be moved, stored or ended by a call.
pub struct Guard<F: Form>(Option<Open<F>>);

impl<F: Form> Guard<F> {
    pub const IDLE: Self = Self(None);

    #[inline(always)]
    pub fn new(open: Open<F>) -> Self {
        Self(Some(open))
    }

    #[inline(always)]
    pub fn target(&self) -> Target<'_, F> {
        Target(self.0.as_ref())
    }

    #[inline(always)]
    pub fn end(self) {
        if let Some(open) = self.0 {
            drop(open);
        }
    }
}

/// A borrow of the open range that `nvtx_record!` adds its fields to, if there is such a range.
pub struct Target<'a, F: Form>(Option<&'a Open<F>>);

impl<F: Form> Target<'_, F> {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub fn range(&self) -> Option<OpenRange> {
        Some(self.0?.range)
    }
}
