//! The engine without the `runtime` feature: the live one's names, with nothing behind them.

use crate::field::Field;
use crate::form::{Counter, Form, Later, StartEnd};
use crate::metadata::Metadata;
use crate::payload::Payload;
use core::fmt::{Arguments, Debug, Display};
use core::marker::PhantomData;

/// Type-checks a range's constant options, and gives its `&'static Site`.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($form:ident, $options:expr, $line:expr $(, $docs:tt)?) => {{
        $($crate::__list!($options, is_id: false, $line, $docs);)?
        const __NVTX_SITE: &$crate::__private::Site = &$crate::__private::Site::new($options);
        __NVTX_SITE
    }};
}

pub struct Site;

impl Site {
    pub const fn new(_: Metadata) -> Self {
        Self
    }

    #[inline(always)]
    pub fn open<F: Form>(&self, _skip: bool) -> Guard<F> {
        Guard(PhantomData)
    }

    #[inline(always)]
    pub fn open_with<F: Form>(&self, _skip: bool, _: impl FnMut(Call<F>) -> Begun) -> Guard<F> {
        Guard(PhantomData)
    }

    #[inline(always)]
    pub fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        step()
    }

    #[inline(always)]
    pub fn sampler(&self, _skip: bool) -> Option<Sampler> {
        None
    }

    #[inline(always)]
    pub fn save(&self, _skip: bool) -> Saved {
        Saved
    }

    #[inline(always)]
    pub fn save_with(&self, _: bool, _: bool, _: impl FnMut(Call<Later>) -> Begun) -> Saved {
        Saved
    }
}

pub struct SiteRef;

impl SiteRef {
    pub const fn new(_: &Site) -> Self {
        Self
    }

    #[inline(always)]
    pub fn get(&self) -> &Site {
        &Site
    }
}

pub struct Guard<F>(PhantomData<F>);

/// With a destructor, a guard counts as held across an `.await`, as the live one does.
impl<F> Drop for Guard<F> {
    #[inline(always)]
    fn drop(&mut self) {}
}

impl<F> Guard<F> {
    #[inline(always)]
    pub fn target(&self) -> Option<Target<'_>> {
        None
    }
}

pub struct Target<'a>(PhantomData<&'a ()>);

impl Target<'_> {
    pub fn evaluate(self, _: impl FnMut(Self)) {}

    pub fn record(self, _: &[Field<'_>]) {}
}

#[inline(always)]
pub fn with_current_poll(_: impl FnOnce(Target<'_>)) {}

pub struct Sampler;

impl Sampler {
    pub fn evaluate(self, _: impl FnMut(Call<Counter>) -> Begun) {}

    pub fn take(self, _: Payload) {}
}

pub struct Begun;

pub struct Call<F>(PhantomData<F>);

impl<F> Call<F> {
    pub fn select_type(&mut self, _: &'static str) -> bool {
        false
    }

    pub fn select_name(&mut self, _: Option<&str>) -> bool {
        false
    }

    pub fn decline(self) -> Begun {
        Begun
    }

    pub fn begin(self, _: Option<Payload>) -> Begun {
        Begun
    }

    pub fn begin_with_fields(self, _: &[Field<'_>], _: Option<Payload>) -> Begun {
        Begun
    }

    pub fn begin_with_text(
        self,
        _: Option<Arguments<'_>>,
        _: &[&dyn Debug],
        _: &[Field<'_>],
        _: Option<Payload>,
    ) -> Begun {
        Begun
    }
}

pub struct Saved;

impl Saved {
    #[inline(always)]
    pub fn around<R>(&self, poll: impl FnOnce() -> R) -> R {
        poll()
    }

    #[inline(always)]
    pub fn around_as_current<R>(&self, poll: impl FnOnce() -> R) -> R {
        poll()
    }

    #[inline(always)]
    pub fn start(self) -> Guard<StartEnd> {
        Guard(PhantomData)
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
