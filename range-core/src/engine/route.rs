//! The way from one site to the backends that listen to it.
//!
//! A route never changes, and is never freed. So a guard keeps the route that its range began on,
//! and the range ends in the same backends whatever happens meanwhile.

use core::panic::RefUnwindSafe;
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::support::follower::{Follower, Id};
use range_backend::support::guards::ErrnoGuard;
use range_backend::{Field, Fields, Kind, Metadata, RawCalls, ReentrancyGuard, Token, Values};

/// How many forks lie between the first process and this one.
///
/// A route of an earlier generation leads to the parent's ranges and handles, so it is never used.
pub static GENERATION: AtomicUsize = AtomicUsize::new(0);

pub static NO_VALUES: Values<'_> = Values::new();

pub struct Route {
    /// Begins a range that has no values, and ends any range.
    calls: RawCalls,
    /// Whether `listener` has to be asked before each range.
    pub must_ask: bool,
    /// Whether `calls` need no guards, and ask the backend for themselves.
    pub guards_itself: bool,
    pub follower: Option<&'static dyn Follower>,
    pub generation: usize,
    pub metadata: &'static Metadata,
    listener: &'static dyn Listener,
}

// A guard is unwind-safe without the `runtime` feature, so it has to be with it.
impl RefUnwindSafe for Route {}

/// What is at the end of a route: one backend with its data for the site, or other routes.
pub trait Listener: Sync {
    /// The route to those of its backends that listen on this thread now. `all` leads to `self`.
    fn listening(&self, all: &'static Route) -> Option<&'static Route>;

    /// Begins a range, marks an instant, or samples a counter.
    fn begin(&self, values: &Values<'_>) -> Token;

    fn record(&self, token: Token, fields: Fields<'_>);

    fn end(&self, token: Token);

    fn refused(&self) {}

    /// The token that the route's follower gave to the range.
    fn follower_token(&self, token: Token) -> Token {
        token
    }
}

impl Route {
    pub const fn new<L: Listener>(
        metadata: &'static Metadata,
        generation: usize,
        listener: &'static L,
    ) -> Self {
        unsafe extern "system-unwind" fn begin<L: Listener>(
            listener: *const (),
            _: *const (),
        ) -> Token {
            let _errno = ErrnoGuard::save();
            // SAFETY: the context is the `&'static L` below.
            unsafe { &*listener.cast::<L>() }.begin(&NO_VALUES)
        }

        unsafe extern "system-unwind" fn end<L: Listener>(listener: *const (), token: Token) {
            let _errno = ErrnoGuard::save();
            // SAFETY: the context is the `&'static L` below.
            unsafe { &*listener.cast::<L>() }.end(token);
        }

        // SAFETY: both functions only call safe methods of the listener, which is `Sync`.
        let calls = unsafe {
            RawCalls::new([ptr::from_ref(listener).cast(), ptr::null()], begin::<L>, end::<L>)
        };
        Self {
            calls,
            must_ask: true,
            guards_itself: false,
            follower: None,
            generation,
            metadata,
            listener,
        }
    }

    /// The same route, with a tool's own functions in it. Such a tool always listens.
    pub fn with_calls(self, calls: RawCalls) -> Self {
        Self { calls, must_ask: false, ..self }
    }

    /// A route to `listener`, which passes its ranges on to this one.
    pub fn behind<L: Listener>(&self, listener: &'static L) -> Self {
        Self { follower: self.follower, ..Self::new(self.metadata, self.generation, listener) }
    }

    pub fn with_follower(self, follower: Option<&'static dyn Follower>) -> Self {
        Self { follower, ..self }
    }

    pub fn with_unguarded_calls(self, calls: RawCalls) -> Self {
        Self { calls, guards_itself: true, ..self }
    }

    /// Tells the backends of a range that this thread's guard keeps from them.
    #[cold]
    #[inline(never)]
    pub fn refuse(&self) -> OpenRange {
        if self.is_current() {
            self.listener.refused();
        }
        OpenRange::NOWHERE
    }

    #[inline(always)]
    pub fn is_current(&self) -> bool {
        self.generation == GENERATION.load(Relaxed)
    }

    /// The route to those of its backends that listen on this thread now.
    #[inline]
    pub fn listening(&'static self) -> Option<&'static Self> {
        if self.must_ask { self.listener.listening(self) } else { Some(self) }
    }

    /// For a route that has just come from a gate.
    #[inline(always)]
    pub fn begin(&'static self) -> OpenRange {
        OpenRange { route: self, token: self.calls.begin() }
    }

    /// The code that gave the values may have forked.
    #[inline]
    pub fn begin_with(&'static self, values: &Values<'_>) -> OpenRange {
        match self.is_current() {
            true => OpenRange { route: self, token: self.listener.begin(values) },
            false => OpenRange::NOWHERE,
        }
    }
}

/// The route of a site that has none yet, and of a range that nobody wanted. It is never current.
pub static UNRESOLVED: Route =
    Route::new(&Metadata::from_static("", Kind::Mark), usize::MAX, &Nobody);

struct Nobody;

impl Listener for Nobody {
    fn listening(&self, _: &'static Route) -> Option<&'static Route> {
        None
    }

    fn begin(&self, _: &Values<'_>) -> Token {
        Token::default()
    }

    fn record(&self, _: Token, _: Fields<'_>) {}

    fn end(&self, _: Token) {}
}

/// A range that has begun. It fits in two registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OpenRange {
    pub(super) token: Token,
    pub(super) route: &'static Route,
}

impl OpenRange {
    pub(super) const NOWHERE: Self = Self { route: &UNRESOLVED, token: Token(0) };

    #[inline(always)]
    pub(super) fn end(self) {
        if self.route.is_current() {
            let _guard = ReentrancyGuard::enter();
            self.route.calls.end(self.token);
        }
    }

    #[inline(always)]
    pub(super) fn end_unguarded(self) {
        if self.route.is_current() {
            self.route.calls.end(self.token);
        }
    }

    pub(super) fn follower_token(self) -> Option<Token> {
        self.route.follower.map(|_| self.route.listener.follower_token(self.token))
    }

    /// What a range that has this one as its `parent` knows it by.
    pub fn id(self) -> Option<Id> {
        Id::new(self.follower_token().filter(|_| self.route.is_current())?.0)
    }

    /// Runs the closure of an `nvtx_record!`, if any backend has the range.
    #[cold]
    #[inline(never)]
    pub fn evaluate(self, mut fields: impl FnMut(Self)) {
        if self.route.is_current()
            && let Some(_guard) = ReentrancyGuard::try_enter()
        {
            let _errno = ErrnoGuard::save();
            fields(self);
        }
    }

    /// What that closure ends in.
    pub fn record(self, fields: &[Field<'_>]) {
        let mut values = Values::new();
        fields.iter().for_each(|field| values.add(field));
        if !fields.is_empty() {
            self.record_formatted(values.fields());
        }
    }

    pub(super) fn record_formatted(self, fields: Fields<'_>) {
        if self.route.is_current() {
            self.route.listener.record(self.token, fields);
        }
    }
}
