//! [`StartGuard`], the only guard that a macro hands to the user, and the trait behind `parent =`.

use crate::engine::{Guard, OpenRange};
use crate::marked::form::StartEnd;
use crate::marked::record::Recordable;
use core::fmt;

/// A start/end range from [`nvtx_start!`](crate::nvtx_start). It ends when dropped, on any thread.
///
/// With `metric =`, `T` is a `WallTimer`, or a tuple of them for a list of metrics.
///
/// ```
/// use range_core::{StartGuard, nvtx_start};
///
/// struct Request {
///     _in_flight: StartGuard,
/// }
///
/// let request = Request { _in_flight: nvtx_start!("request") };
/// std::thread::spawn(move || drop(request)).join().unwrap();
/// ```
#[must_use = "the range ends when this guard is dropped; bind it with `let`"]
pub struct StartGuard<T = ()> {
    _timers: T,
    range: Guard<StartEnd>,
    _destructor: Destructor,
}

/// Gives [`StartGuard`] a destructor even when ranges are compiled out. Otherwise clippy would warn
/// about `drop(guard)` in the user's code.
struct Destructor;

impl Drop for Destructor {
    #[inline(always)]
    fn drop(&mut self) {}
}

#[doc(hidden)]
#[inline(always)]
pub fn start_guard<T>(range: Guard<StartEnd>, _timers: T) -> StartGuard<T> {
    StartGuard { _timers, range, _destructor: Destructor }
}

#[diagnostic::do_not_recommend]
impl<T> Recordable for StartGuard<T> {
    #[inline(always)]
    fn open_range(&self) -> Option<OpenRange> {
        self.range.open_range()
    }
}

/// The types that the option `parent =` accepts.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parent",
    label = "expected the `StartGuard` from `nvtx_start!`, or a reference to it",
    note = "a range inside a marked function or block is its child already"
)]
pub trait Parent {
    /// The open range that children are linked to, if there is one.
    fn id(&self) -> Option<OpenRange>;
}

#[diagnostic::do_not_recommend]
impl<T> Parent for StartGuard<T> {
    fn id(&self) -> Option<OpenRange> {
        self.open_range()
    }
}

#[diagnostic::do_not_recommend]
impl<P: Parent + ?Sized> Parent for &P {
    fn id(&self) -> Option<OpenRange> {
        P::id(self)
    }
}

#[diagnostic::do_not_recommend]
impl<P: Parent + ?Sized> Parent for &mut P {
    fn id(&self) -> Option<OpenRange> {
        P::id(self)
    }
}

impl<T> fmt::Debug for StartGuard<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StartGuard").finish_non_exhaustive()
    }
}
