//! The engine without the `runtime` feature: the live one's names, with nothing behind them.

use crate::adapter::Hook;
use crate::details::Emit;
use crate::look::Look;
use core::marker::PhantomData;

/// Type-checks a range's constant options, and gives its `&'static Site`.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($look:expr $(, $($listing:tt)*)?) => {{
        $($crate::__list!($look, is_id: false, $($listing)*);)?
        const __NVTX_SITE: &$crate::__private::Site = &$crate::__private::Site::named("", $look);
        __NVTX_SITE
    }};
}

pub struct Site;

pub struct Pushed(PhantomData<*const ()>);
pub struct Started;
pub struct Marked;

pub struct Guard<K>(PhantomData<K>);

/// With a destructor, a guard counts as held across an `.await`, as the live one does.
impl<K> Drop for Guard<K> {
    #[inline(always)]
    fn drop(&mut self) {}
}

impl Site {
    pub const fn named(_module: &'static str, _: Look) -> Self {
        Self
    }

    #[inline(always)]
    pub fn open<K>(&self, _skip: bool) -> Guard<K> {
        Guard(PhantomData)
    }

    #[inline(always)]
    pub fn open_with<K>(&self, _skip: bool, _: impl FnMut(Emit<'_>)) -> Guard<K> {
        Guard(PhantomData)
    }

    #[inline(always)]
    pub fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        step()
    }

    #[inline(always)]
    pub fn per_poll(&self, _skip: bool) -> Polls {
        Polls
    }

    #[inline(always)]
    pub fn per_poll_with(&self, _skip: bool, _has_when: bool, _: impl FnMut(Emit<'_>)) -> Polls {
        Polls
    }
}

pub struct Polls;

impl Hook for Polls {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        step()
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

pub fn attach_nvtx() {}
