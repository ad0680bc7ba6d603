//! A site, and the route from it to the backends that listen to it.
//!
//! A route is never freed. A guard keeps the route that its range began on, so the range ends in
//! the backends that it began in, even if backends or settings have changed meanwhile.

use super::gate::Gate;
use super::state::SiteState;
use crate::marked::declaration::Declaration;
use core::panic::RefUnwindSafe;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::{Fields, Token, Values};
use range_sys::atomic_ref::AtomicRef;
use range_sys::guard::{BackendGuard, ErrnoGuard};
use range_sys::map::{Map, address, hash_number};

/// The static behind one range in the source.
#[repr(C)]
pub struct Callsite {
    pub(super) gate: Gate<Route>,
    pub(super) state: AtomicRef<SiteState>,
    pub(crate) declaration: Declaration,
}

impl Callsite {
    pub const fn new(declaration: Declaration) -> Self {
        Self { gate: const { Gate::new(&UNRESOLVED) }, state: AtomicRef::empty(), declaration }
    }
}

/// The target of a route: one backend with its data for one site (`Direct`), or a group of routes
/// to such backends (`Fanout`). The default methods do nothing.
pub trait Listener: Sync {
    /// Whether any backend wants a range from this thread now.
    fn is_listening(&self) -> bool {
        false
    }

    /// Begins a range or a future, marks an instant, or samples a counter.
    fn begin(&self, values: &Values<'_>) -> Token {
        self.begin_linked(values, &Links::default())
    }

    /// Like `begin`, but each backend also gets its own tokens for the ranges in `links`.
    fn begin_linked(&self, _: &Values<'_>, _: &Links) -> Token {
        Token::default()
    }

    /// Begins a poll of an [untracked](Token::UNTRACKED) future that has no values, if a backend listens.
    /// Each listener gets its own copy of this method, in which the values are constants.
    fn begin_untracked(&self, earlier_polls: u16) -> Option<Token> {
        let _errno = (!self.keeps_errno()).then(ErrnoGuard::save);
        let values = Values::new().with_future(Some(Token::UNTRACKED));
        self.is_listening().then(|| self.begin(&values.with_earlier_polls(earlier_polls.into())))
    }

    fn record(&self, _: Token, _: Fields<'_>) {}

    fn end(&self, _: Token) {}

    /// Reports that a range was not opened, because its thread held a re-entrancy guard.
    fn refused(&self) {}

    /// Translates this listener's token for a range into the token that the given backend returned
    /// for that range. Returns `None` if the range did not begin in that backend.
    fn token_in(&self, _: BackendId, _: Token) -> Option<Token> {
        None
    }

    /// The route to the backends that follow the site's futures, if there are any. On that route,
    /// `begin` and `end` mark the creation and the end of a whole future, not of one poll.
    fn futures(&self) -> Option<&'static Route> {
        None
    }

    /// Whether the listener leaves `errno` unchanged, so that the route need not save it.
    fn keeps_errno(&self) -> bool {
        false
    }
}

/// The listener that ignores everything.
impl Listener for () {}

/// Identifies an installed backend. It is the address of the backend's `Entry`.
pub type BackendId = usize;

/// The open ranges that a new range is linked to: its explicit parent, and the future that it is a
/// poll of.
#[derive(Clone, Copy, Default)]
pub struct Links {
    pub parent: Option<OpenRange>,
    /// The future, and how many polls it has had.
    pub future: Option<(OpenRange, u32)>,
}

/// A listener, with function pointers that are specialised for the listener's type, so that
/// beginning or ending a range takes one indirect call.
pub struct Route {
    listener: &'static dyn Listener,
    /// Begins a range that has no values, if a backend listens.
    begin: unsafe fn(&'static Callsite, &'static Route) -> OpenRange,
    /// Returns the resolved route, if a backend wants ranges from this thread now.
    listening_route: unsafe fn(&'static Callsite, &'static Route) -> Option<&'static Route>,
    /// Points to a static table. In the child of a `fork` it is replaced by [`RETIRED`].
    callbacks: AtomicPtr<Callbacks>,
}

/// The functions of a route that may be called long after the route has left its gate, and that
/// therefore have to be disabled after a `fork`.
struct Callbacks {
    begin_with: unsafe fn(&'static Route, &Values<'_>) -> Token,
    end: unsafe fn(Token, &'static Route),
}

/// Callbacks that do nothing. A route that has them is *retired*, and reaches no backend.
static RETIRED: Callbacks = Callbacks { begin_with: |_, _| Token(0), end: |_, _| () };

/// Every route but [`UNRESOLVED`].
static ROUTES: Map<Route> = Map::new();

/// The route in the gate of a site that has not resolved its own route yet. Its functions resolve
/// the site first. It is also the route of [`OpenRange::none`].
pub static UNRESOLVED: Route = Route {
    listener: &(),
    begin: |site, _| site.resolve().map_or(OpenRange::none(), |route| route.begin(site)),
    listening_route: |site, _| site.resolve()?.listening_route(site),
    callbacks: AtomicPtr::new((&raw const RETIRED).cast_mut()),
};

// A guard is unwind-safe without the `runtime` feature, so it has to be with it.
impl RefUnwindSafe for Route {}

impl Route {
    /// The route to `listener`. Every call with the same listener returns the same route.
    pub fn to<L: Listener>(listener: &'static L) -> &'static Self {
        // SAFETY: these functions are only ever called with the route that holds them, and the
        // listener of that route is an `L`.
        let (begin, listening_route, callbacks) = unsafe {
            (
                Self::begin_in::<L>,
                |_, route: &'static Self| route.with_listener(L::is_listening).then_some(route),
                &Callbacks {
                    begin_with: |route, values| {
                        route.with_listener(|listener: &L| listener.begin(values))
                    },
                    end: Self::end_in::<L>,
                },
            )
        };
        Self {
            listener,
            begin,
            listening_route,
            callbacks: ptr::from_ref::<Callbacks>(callbacks).cast_mut().into(),
        }
        .intern()
    }

    // These two are what a plain range calls. They are functions, and their closures are inlined,
    // because a debug build would otherwise make three calls for each.
    unsafe fn begin_in<L: Listener>(_: &'static Callsite, route: &'static Self) -> OpenRange {
        // SAFETY: as for `with_listener`.
        unsafe {
            route.with_listener(
                #[inline(always)]
                |listener: &L| match listener.is_listening() {
                    true => OpenRange { route, token: listener.begin(const { &Values::new() }) },
                    false => OpenRange::none(),
                },
            )
        }
    }

    unsafe fn end_in<L: Listener>(token: Token, route: &'static Self) {
        // SAFETY: as for `with_listener`.
        unsafe {
            route.with_listener(
                #[inline(always)]
                |listener: &L| listener.end(token),
            );
        }
    }

    /// Runs `work` on the listener, and restores `errno` unless the listener preserves it.
    ///
    /// # Safety
    ///
    /// The route's listener has to be an `L`.
    #[inline(always)]
    unsafe fn with_listener<L: Listener, R>(&self, work: impl FnOnce(&L) -> R) -> R {
        // SAFETY: as the caller promised.
        let listener = unsafe { &*ptr::from_ref(self.listener).cast::<L>() };
        let _errno;
        if !listener.keeps_errno() {
            _errno = ErrnoGuard::save();
        }
        work(listener)
    }

    fn intern(self) -> &'static Self {
        let new = || Self { callbacks: self.callbacks.load(Relaxed).into(), ..self };
        let is_same = |old: &Self| ptr::addr_eq(old.listener, self.listener);
        ROUTES.find_or_add(hash_number(address(self.listener)), is_same, new)
    }

    /// Disconnects every existing route from its backends. The child of a `fork` calls this,
    /// because those routes lead to the parent's open ranges and tool handles.
    pub fn retire_all() {
        ROUTES
            .for_each(&mut |route| route.callbacks.store((&raw const RETIRED).cast_mut(), Relaxed));
    }

    #[inline(always)]
    fn callbacks(&self) -> &'static Callbacks {
        // SAFETY: only the addresses of constants and statics are stored.
        unsafe { &*self.callbacks.load(Relaxed) }
    }

    /// The listener, unless the route is retired.
    #[inline]
    pub fn listener(&self) -> Option<&'static dyn Listener> {
        (!ptr::eq(self.callbacks(), &RETIRED)).then_some(self.listener)
    }

    /// Returns the site's route if a backend wants ranges from this thread now. If `self` is
    /// [`UNRESOLVED`], the site is resolved first. The caller must hold a re-entrancy guard.
    #[inline(always)]
    pub fn listening_route(&'static self, site: &'static Callsite) -> Option<&'static Self> {
        // SAFETY: the function is called with the route that holds it.
        unsafe { (self.listening_route)(site, self) }
    }

    /// Begins a range that has no values, if a backend listens. The caller must hold a re-entrancy
    /// guard.
    #[inline(always)]
    pub fn begin(&'static self, site: &'static Callsite) -> OpenRange {
        // SAFETY: the function is called with the route that holds it.
        unsafe { (self.begin)(site, self) }
    }

    /// Begins a range with `values`. The caller has already checked that a backend listens.
    #[inline(always)]
    pub fn begin_with(&'static self, values: &Values<'_>, links: Links) -> OpenRange {
        let token = match links {
            // SAFETY: the function is called with the route that holds it.
            Links { parent: None, future: None } => unsafe {
                (self.callbacks().begin_with)(self, values)
            },
            _ => self.listener().unwrap_or(&()).begin_linked(values, &{ links }),
        };
        OpenRange { route: self, token }
    }

    /// Tells the backends that a range was not opened, because this thread holds a re-entrancy
    /// guard.
    #[cold]
    #[inline(never)]
    pub fn refuse(&self) -> OpenRange {
        self.listener().inspect(|listener| listener.refused());
        OpenRange::none()
    }
}

/// A range that has begun. It fits in two registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OpenRange {
    pub(super) token: Token,
    pub(super) route: &'static Route,
}

impl OpenRange {
    /// A range that began in no backend. Ending it does nothing.
    #[inline(always)]
    pub(super) fn none() -> Self {
        Self { route: &UNRESOLVED, token: Token(0) }
    }

    #[inline(always)]
    pub(super) fn end(self) {
        let _guard = BackendGuard::enter();
        // SAFETY: the function is called with the route that holds it.
        unsafe { (self.route.callbacks().end)(self.token, self.route) }
    }

    /// Whether the range is open in any backend. In the child of a `fork`, this is `false` for the
    /// ranges that the parent began.
    pub fn is_live(self) -> bool {
        self.route.listener().is_some()
    }

    #[inline]
    pub(super) fn token_in(self, backend: BackendId) -> Option<Token> {
        self.route.listener()?.token_in(backend, self.token)
    }

    pub(super) fn record_fields(self, fields: Fields<'_>) {
        self.route.listener().inspect(|listener| listener.record(self.token, fields));
    }
}
