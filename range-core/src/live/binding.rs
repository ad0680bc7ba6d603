//! The route from one site to one backend.

use super::route::{Route, Sink};
use crate::backend_trait::{Backend, Token};
use crate::form::Kind;
use crate::metadata::Metadata;
use crate::support::heap;
use crate::support::map::{Map, address, hash_pair};
use crate::support::once::Once;
use crate::values::{Fields, Values};
use core::any::Any;

/// A [`Backend`] whose type is forgotten.
pub trait AnyBackend: Any + Sync {
    fn bind(&'static self, metadata: &'static Metadata) -> Option<Route>;
    fn name_thread(&self, thread_id: u64, name: &str);
    fn is_listening(&self) -> bool;
    fn forked(&self);
}

impl<B: Backend> AnyBackend for B {
    fn bind(&'static self, metadata: &'static Metadata) -> Option<Route> {
        let site = self.register(metadata)?;
        let (sink, direct): (&dyn Sink, _) = match metadata.kind() {
            Kind::Mark => (heap::leak(Bound::<B, MARK> { backend: self, site }), None),
            Kind::Counter => (heap::leak(Bound::<B, COUNTER> { backend: self, site }), None),
            Kind::PushPop | Kind::StartEnd => {
                let bound = heap::leak(Bound::<B, RANGE> { backend: self, site });
                (bound, self.direct(&bound.site))
            }
        };
        Some(Route::new(metadata, sink, direct))
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        Backend::name_thread(self, thread_id, name);
    }

    fn is_listening(&self) -> bool {
        Backend::is_listening(self)
    }

    fn forked(&self) {
        Backend::forked(self);
    }
}

// As a constant, what a site is for costs its calls no test.
const RANGE: u8 = 0;
const MARK: u8 = 1;
const COUNTER: u8 = 2;

#[repr(C)]
struct Bound<B: Backend, const USE: u8> {
    site: B::Site,
    backend: &'static B,
}

impl<B: Backend, const USE: u8> Sink for Bound<B, USE> {
    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        self.backend.is_listening_to(&self.site).then_some(all)
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        match USE {
            MARK => self.backend.mark(&self.site, values),
            COUNTER => self.backend.sample(&self.site, values),
            _ => return self.backend.begin(&self.site, values),
        }
        Token::default()
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        self.backend.record(&self.site, token, fields);
    }

    fn end(&self, token: Token) {
        self.backend.end(&self.site, token);
    }
}

struct Binding {
    key: (usize, usize),
    /// `None` if the backend never wants this site.
    route: Once<Option<Route>>,
}

impl Binding {
    fn route(&self) -> Option<&'static Route> {
        self.route.get()?.as_ref()
    }
}

static BINDINGS: Map<Binding> = Map::new();

/// Tells `backend` of a site, unless it knows it. `id` is a number that only this backend has.
pub fn route(
    id: usize,
    backend: &'static dyn AnyBackend,
    metadata: &'static Metadata,
) -> Option<&'static Route> {
    let key = (id, address(metadata));
    let binding = BINDINGS.find_or_add(
        hash_pair(key.0, key.1),
        |binding| binding.key == key && !binding.route().is_some_and(Route::is_inherited),
        || Binding { key, route: Once::new() },
    );
    binding.route.get_or_init(|| backend.bind(metadata)).as_ref()
}

/// In the child of a `fork`, sets aside every route of the parent's.
pub fn forked() {
    BINDINGS.for_each(&mut |binding| binding.route().map_or((), Route::set_inherited));
}
