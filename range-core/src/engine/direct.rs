//! The route from one site to one backend.

use super::route::{BackendId, Links, Listener, OpenRange, Route};
use core::borrow::Borrow;
use range_backend::{Backend, Fields, Kind, Metadata, Token, Values};
use range_sys::arena;
use range_sys::atomic_ref::AtomicRef;

// The values of `Direct`'s parameter `CARRIES`, which says what kind of event the route delivers.
// It is a const parameter so that each kind gets its own code, with no branch on it at run time.
const RANGES: u8 = 0;
const INSTANTS: u8 = 1;
const FUTURES: u8 = 2;

/// A backend, with its data for one site.
///
/// `S` is `B::Site`. On a route for futures it is a reference to the `B::Site` that the route for
/// the site's ranges owns.
struct Direct<B: 'static, S, const CARRIES: u8> {
    backend: &'static B,
    site: S,
    id: BackendId,
    kind: Kind,
    /// The route for the site's futures, if the backend follows them.
    futures: AtomicRef<Route>,
}

/// Registers a site with `backend`, and returns the route between them. Returns `None` if the
/// backend declines the site.
pub fn register<B: Backend>(
    backend: &'static B,
    id: BackendId,
    metadata: &'static Metadata,
) -> Option<&'static Route> {
    let (site, kind, futures) = (backend.register(metadata)?, metadata.kind(), AtomicRef::empty());
    if matches!(kind, Kind::Mark | Kind::Counter) {
        return Some(Route::to(arena::leak(Direct::<_, _, INSTANTS> {
            backend,
            site,
            id,
            kind,
            futures,
        })));
    }
    let ranges = arena::leak(Direct::<_, _, RANGES> { backend, site, id, kind, futures });
    if kind == Kind::PushPop && backend.follows_futures(&ranges.site) {
        let (site, futures) = (&ranges.site, AtomicRef::empty());
        let direct = arena::leak(Direct::<_, _, FUTURES> { backend, site, id, kind, futures });
        ranges.futures.set(Some(Route::to(direct)));
    }
    Some(Route::to(ranges))
}

impl<B: Backend, S: Borrow<B::Site> + Sync, const CARRIES: u8> Listener for Direct<B, S, CARRIES> {
    #[inline(always)]
    fn is_listening(&self) -> bool {
        self.backend.is_listening_to(self.site.borrow())
    }

    #[inline(always)]
    fn begin(&self, values: &Values<'_>) -> Token {
        let (backend, site) = (self.backend, self.site.borrow());
        match CARRIES {
            RANGES => return backend.begin(site, values),
            FUTURES => return backend.begin_future(site, values),
            _ if self.kind == Kind::Mark => backend.mark(site, values),
            _ => backend.sample(site, values),
        }
        Token::default()
    }

    fn begin_linked(&self, values: &Values<'_>, links: &Links) -> Token {
        let own = |link: Option<OpenRange>| link?.token_in(self.id);
        let (future, polls) = links.future.unzip();
        let values = values.clone().with_parent(own(links.parent)).with_future(own(future));
        self.begin(&values.with_earlier_polls(polls.unwrap_or_default()))
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        match CARRIES {
            RANGES => self.backend.record(self.site.borrow(), token, fields),
            FUTURES => self.backend.record_future(self.site.borrow(), token, fields),
            _ => {}
        }
    }

    #[inline(always)]
    fn end(&self, token: Token) {
        match CARRIES {
            RANGES => self.backend.end(self.site.borrow(), token),
            FUTURES => self.backend.end_future(self.site.borrow(), token),
            _ => {}
        }
    }

    fn refused(&self) {
        self.backend.refused(self.site.borrow());
    }

    fn token_in(&self, backend: BackendId, token: Token) -> Option<Token> {
        (backend == self.id).then_some(token)
    }

    fn futures(&self) -> Option<&'static Route> {
        self.futures.get()
    }

    #[inline(always)]
    fn keeps_errno(&self) -> bool {
        CARRIES != FUTURES && self.backend.keeps_errno()
    }
}
