//! The engine without the `runtime` feature. It has the same names as the live engine in `engine/`,
//! and they do nothing.
//!
//! No type here has a destructor, because a destructor would keep rustc from inlining a marked
//! function into other crates.

use crate::marked::declaration::Declaration;
use crate::marked::form::StartEnd;
use core::fmt::{Arguments, Display};
use core::marker::PhantomData;
use range_backend::{Field, Payload};

/// Type-checks a range's constant options, and evaluates to a `&'static Callsite`.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($kind:ident, $options:expr, $line:expr $(, $docs:tt)?) => {{
        $($crate::__list!($options, is_id: false, $line, $docs);)?
        const __NVTX_SITE: &$crate::__private::Callsite = &$crate::__private::Callsite::new($options);
        __NVTX_SITE
    }};
}

pub const IS_LIVE: bool = false;

pub struct Callsite;

impl Callsite {
    pub const fn new(_: Declaration) -> Self {
        Self
    }

    #[inline(always)]
    pub fn active(&self) -> Option<Active> {
        None
    }

    #[inline(always)]
    pub fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        step()
    }

    #[inline(always)]
    pub fn save(&self, _skip: bool) -> Saved {
        Saved
    }

    #[inline(always)]
    pub fn save_with(&self, _skip: bool, _has_when: bool, _: impl FnMut(Opener)) -> Saved {
        Saved
    }
}

pub struct Active;

impl Active {
    pub fn open<F>(self) -> Open<F> {
        Open(PhantomData)
    }

    pub fn open_with<F>(self, _: impl FnMut(Opener)) -> Open<F> {
        Open(PhantomData)
    }
}

pub struct Opener;

impl Opener {
    pub fn select_type(&mut self, _: &'static str) -> bool {
        false
    }

    pub fn select_name(&mut self, _: Option<&str>) -> bool {
        false
    }

    pub fn with_parent(self, _: Option<OpenRange>) -> Self {
        self
    }

    pub fn begin(
        self,
        _: Option<Arguments<'_>>,
        _: &[Field<'_>],
        _: &[Field<'_>],
        _: Option<Payload>,
    ) {
    }
}

pub struct Open<F>(PhantomData<F>);

impl<F> Open<F> {
    pub fn target(&self) -> Target<'_, F> {
        Target::NONE
    }
}

pub struct Guard<F>(PhantomData<F>);

impl<F> Guard<F> {
    pub const IDLE: Self = Self(PhantomData);

    pub fn new(_: Open<F>) -> Self {
        Self::IDLE
    }

    #[inline(always)]
    pub fn target(&self) -> Target<'_, F> {
        Target::NONE
    }

    #[inline(always)]
    pub fn end(self) {}
}

pub struct Target<'a, F>(PhantomData<&'a F>);

impl<F> Target<'_, F> {
    pub const NONE: Self = Self(PhantomData);

    #[inline(always)]
    pub fn range(&self) -> Option<OpenRange> {
        None
    }
}

pub enum OpenRange {}

impl OpenRange {
    pub fn evaluate(self, _: impl FnMut(Self)) {}

    pub fn record(self, _: &[Field<'_>]) {}
}

#[inline(always)]
pub fn current_poll() -> Option<OpenRange> {
    None
}

pub struct Saved;

impl Saved {
    #[inline(always)]
    pub fn around<R>(&mut self, poll: impl FnOnce() -> R) -> R {
        poll()
    }

    #[inline(always)]
    pub fn around_as_current<R>(&mut self, poll: impl FnOnce() -> R) -> R {
        poll()
    }

    #[inline(always)]
    pub fn start(self) -> Guard<StartEnd> {
        Guard::IDLE
    }

    #[inline(always)]
    pub fn finish(&mut self) {}

    pub fn fresh(&self) -> Self {
        Self
    }
}

pub fn set_enabled(_: bool) {}

#[inline]
pub fn is_enabled() -> bool {
    false
}

#[inline]
pub fn is_listening() -> bool {
    false
}

pub fn set_filter(_: &str) {}

pub fn set_throttle(_: Option<core::time::Duration>) {}

#[inline(always)]
pub fn set_sync(_: impl Fn() + Send + Sync + 'static) {}

#[inline(always)]
pub fn name_thread(_: &dyn Display) {}
