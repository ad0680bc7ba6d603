//! The way from one site to the backends that listen to it.
//!
//! A route never changes where it leads, and is never freed. So a guard can hold one for as long
//! as it likes, with no count of references.

use crate::backend_trait::{Direct, Token};
use crate::metadata::Metadata;
use crate::support::reentrancy;
use crate::values::{Fields, Values};
use core::cell::Cell;
use core::panic::RefUnwindSafe;
use core::ptr;

#[repr(C)]
pub struct Route {
    pub direct: Direct,
    mode: Cell<usize>,
    pub metadata: &'static Metadata,
    pub sink: &'static dyn Sink,
}

/// The commonest case under a profiler: [`Route::direct`] can stand in for the sink.
const DIRECT: usize = 0;
const INDIRECT: usize = 1;
/// Made before a `fork`, so its ranges and its backends' data are the parent's.
const INHERITED: usize = 2;

// SAFETY: `mode` changes only while the process has one thread.
unsafe impl Sync for Route {}

// A guard is unwind-safe without the `runtime` feature, so it has to be with it.
impl RefUnwindSafe for Route {}

/// One or more backends, with their data for one site.
pub trait Sink: Sync {
    /// The route to those of them that listen on this thread now. `all` leads to this sink.
    fn listening(&self, all: &'static Route) -> Option<&'static Route>;

    /// Begins a range, marks an instant, or samples a counter.
    fn begin(&self, values: &Values<'_>) -> Token;

    fn record(&self, token: Token, fields: Fields<'_>);

    fn end(&self, token: Token);
}

/// What the gate of a site holds until the site has worked its route out.
pub static UNRESOLVED: Route = Route::new(&Metadata::DEFAULT, &Nowhere, None);

struct Nowhere;

impl Sink for Nowhere {
    fn listening(&self, _: &'static Route) -> Option<&'static Route> {
        None
    }

    fn begin(&self, _: &Values<'_>) -> Token {
        Token::default()
    }

    fn record(&self, _: Token, _: Fields<'_>) {}

    fn end(&self, _: Token) {}
}

impl Route {
    pub const fn new(
        metadata: &'static Metadata,
        sink: &'static dyn Sink,
        direct: Option<Direct>,
    ) -> Self {
        let (mode, direct) = match direct {
            Some(direct) => (DIRECT, direct),
            None => (INDIRECT, Direct::NONE),
        };
        Self { mode: Cell::new(mode), direct, metadata, sink }
    }

    #[inline]
    pub fn is_unresolved(&self) -> bool {
        ptr::eq(self, &UNRESOLVED)
    }

    #[inline]
    pub fn is_direct(&self) -> bool {
        self.mode.get() == DIRECT
    }

    /// Whether it is direct and this thread has no `ReentrancyGuard`, in one test.
    #[inline]
    pub fn is_direct_and_unguarded(&self) -> bool {
        self.mode.get() | reentrancy::depth() == DIRECT
    }

    #[inline]
    pub fn is_inherited(&self) -> bool {
        self.mode.get() == INHERITED
    }

    pub fn set_inherited(&self) {
        self.mode.set(INHERITED);
    }

    /// The route to those of its backends that listen on this thread now.
    #[inline]
    pub fn listening(&'static self) -> Option<&'static Self> {
        self.sink.listening(self)
    }

    /// Ends a range, unless it is the parent's.
    #[inline]
    pub fn end(&self, token: Token) {
        if !self.is_inherited() {
            self.sink.end(token);
        }
    }
}
