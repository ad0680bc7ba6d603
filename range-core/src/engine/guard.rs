//! What marked code holds while a range is open.

use super::route::OpenRange;
use crate::marked::form::Form;
use core::marker::PhantomData;
use range_backend::Kind;

/// A range that ends when this is dropped.
///
/// A marked function assigns one to its variable only if the gate is open. rustc's own drop flag then
/// says whether there is a range, and a skipped one leaves no destructor behind.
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

/// Being generic, this is compiled into the crate that has the range. In a program, the guard's thread-local then takes
/// one instruction, where a library needs a few more.
#[cold]
#[inline(never)]
#[expect(clippy::extra_unused_type_parameters)]
fn end<F>(range: OpenRange) {
    range.end();
}

/// The form of the ranges that the engine holds for itself. With [`StartEnd`](crate::marked::form::StartEnd) here, marked
/// code would share this crate's slower copy of [`end`].
pub struct Held;

impl Form for Held {
    const KIND: Kind = Kind::StartEnd;
}

/// A range or none, for where a guard has to be a value.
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

/// Where `nvtx_record!` sends its fields.
pub struct Target<'a, F: Form>(Option<&'a Open<F>>);

impl<F: Form> Target<'_, F> {
    pub const NONE: Self = Self(None);

    #[inline(always)]
    pub fn range(&self) -> Option<OpenRange> {
        Some(self.0?.range)
    }
}
