//! A site, and the route from it to the backends that listen to it.
//!
//! A route is never freed. A guard keeps the route that its range began on, so the range ends in the same
//! backends, whatever has been installed or switched meanwhile.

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

/// What a route leads to: one backend with its data for one site, or several such routes. By default it is nobody.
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

    fn record(&self, _: Token, _: Fields<'_>) {}

    fn end(&self, _: Token) {}

    fn refused(&self) {}

    /// The token that one backend gave to the range that has this token here.
    fn token_in(&self, _: BackendId, _: Token) -> Option<Token> {
        None
    }

    /// The route to those of the backends that follow the site's futures. On it, a future is one long range.
    fn futures(&self) -> Option<&'static Route> {
        None
    }

    fn keeps_errno(&self) -> bool {
        false
    }
}

impl Listener for () {}

/// Tells the installed backends apart.
pub type BackendId = usize;

/// The ranges that a new range belongs to.
#[derive(Clone, Copy, Default)]
pub struct Links {
    pub parent: Option<OpenRange>,
    pub future: Option<OpenRange>,
}

/// A listener, and the functions that every range needs, compiled for that listener's type.
pub struct Route {
    context: &'static dyn Listener,
    /// Begins a range that has no values, if a backend listens.
    begin: unsafe fn(&'static Callsite, &'static Route) -> OpenRange,
    /// Gives the route on which a backend listens to this thread now.
    ask: unsafe fn(&'static Callsite, &'static Route) -> Option<&'static Route>,
    /// It points to a static, which is [`RETIRED`] after a `fork`.
    calls: AtomicPtr<Calls>,
}

/// The functions that may be called long after a route has left its gate.
struct Calls {
    begin_with: unsafe fn(&'static Route, &Values<'_>) -> Token,
    end: unsafe fn(Token, &'static Route),
}

static RETIRED: Calls = Calls { begin_with: |_, _| Token(0), end: |_, _| () };

/// Every route but [`UNRESOLVED`].
static ROUTES: Map<Route> = Map::new();

/// The route in the gate of a site that has yet to resolve its own, and of a range that nobody wanted.
pub static UNRESOLVED: Route = Route {
    context: &(),
    begin: |site, _| site.resolve().map_or(OpenRange::NOWHERE, |route| route.begin(site)),
    ask: |site, _| site.resolve()?.ask(site),
    calls: AtomicPtr::new((&raw const RETIRED).cast_mut()),
};

// A guard is unwind-safe without the `runtime` feature, so it has to be with it.
impl RefUnwindSafe for Route {}

impl Route {
    pub fn to<L: Listener>(context: &'static L) -> &'static Self {
        // SAFETY: these functions are only ever called with the route that has them, whose context is an `L`.
        let (begin, ask, calls) = unsafe {
            (
                |_, route: &'static Self| {
                    route.with_context(|listener: &L| match listener.is_listening() {
                        true => {
                            OpenRange { route, token: listener.begin(const { &Values::new() }) }
                        }
                        false => OpenRange::NOWHERE,
                    })
                },
                |_, route: &'static Self| route.with_context(L::is_listening).then_some(route),
                &Calls {
                    begin_with: |route, values| {
                        route.with_context(|listener: &L| listener.begin(values))
                    },
                    end: |token, route| route.with_context(|listener: &L| listener.end(token)),
                },
            )
        };
        Self { context, begin, ask, calls: ptr::from_ref::<Calls>(calls).cast_mut().into() }
            .intern()
    }

    /// # Safety
    ///
    /// The context has to be an `L`.
    #[inline(always)]
    unsafe fn with_context<L: Listener, R>(&self, work: impl FnOnce(&L) -> R) -> R {
        // SAFETY: as the caller promised.
        let listener = unsafe { &*ptr::from_ref(self.context).cast::<L>() };
        let _errno = (!listener.keeps_errno()).then(ErrnoGuard::save);
        work(listener)
    }

    fn intern(self) -> &'static Self {
        let new = || Self { calls: self.calls.load(Relaxed).into(), ..self };
        let is_same = |old: &Self| ptr::addr_eq(old.context, self.context);
        ROUTES.find_or_add(hash_number(address(self.context)), is_same, new)
    }

    /// For the child of a `fork`, where the routes so far lead to the parent's ranges and handles.
    pub fn retire_all() {
        ROUTES.for_each(&mut |route| route.calls.store((&raw const RETIRED).cast_mut(), Relaxed));
    }

    #[inline(always)]
    fn calls(&self) -> &'static Calls {
        // SAFETY: only the addresses of constants and statics are stored.
        unsafe { &*self.calls.load(Relaxed) }
    }

    /// The listener, unless the route is retired.
    #[inline]
    pub fn listener(&self) -> Option<&'static dyn Listener> {
        (!ptr::eq(self.calls(), &RETIRED)).then_some(self.context)
    }

    /// Resolves the route if it is [`UNRESOLVED`], and gives it if a backend listens. The thread has to be guarded.
    #[inline(always)]
    pub fn ask(&'static self, site: &'static Callsite) -> Option<&'static Self> {
        // SAFETY: the function gets its own route.
        unsafe { (self.ask)(site, self) }
    }

    /// Begins a range that has no values, if a backend listens. The thread has to be guarded.
    #[inline(always)]
    pub fn begin(&'static self, site: &'static Callsite) -> OpenRange {
        // SAFETY: the function gets its own route.
        unsafe { (self.begin)(site, self) }
    }

    /// Begins a range, once a backend is known to listen.
    #[inline(always)]
    pub fn begin_with(&'static self, values: &Values<'_>, links: Links) -> OpenRange {
        let token = match links {
            // SAFETY: the function gets its own route.
            Links { parent: None, future: None } => unsafe {
                (self.calls().begin_with)(self, values)
            },
            _ => self.listener().unwrap_or(&()).begin_linked(values, &{ links }),
        };
        OpenRange { route: self, token }
    }

    /// Tells the backends of a range that this thread's guard keeps from them.
    #[cold]
    #[inline(never)]
    pub fn refuse(&self) -> OpenRange {
        self.listener().inspect(|listener| listener.refused());
        OpenRange::NOWHERE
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
    pub(super) const NOWHERE: Self = Self { route: &UNRESOLVED, token: Token(0) };

    #[inline(always)]
    pub(super) fn end(self) {
        let _guard = BackendGuard::enter();
        // SAFETY: the function gets its own route.
        unsafe { (self.route.calls().end)(self.token, self.route) }
    }

    /// Whether any backend has the range. None has in the child of a `fork`.
    pub fn is_live(self) -> bool {
        self.route.listener().is_some()
    }

    pub(super) fn token_in(self, backend: BackendId) -> Option<Token> {
        self.route.listener()?.token_in(backend, self.token)
    }

    pub(super) fn record_fields(self, fields: Fields<'_>) {
        self.route.listener().inspect(|listener| listener.record(self.token, fields));
    }
}
