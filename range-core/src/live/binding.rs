//! The route from one site to one backend.

use super::route::{Route, Sink};
use crate::form::Kind;
use crate::metadata::Metadata;
use crate::seam::{Backend, Token};
use crate::support::heap;
use crate::support::map::{Map, address, hash_pair};
use crate::support::once::Once;
use crate::value::Values;
use core::any::Any;

/// A [`Backend`] whose type is forgotten.
pub trait AnyBackend: Any + Sync {
    fn bind(&'static self, metadata: &'static Metadata) -> Option<Route>;
    fn is_listening(&self) -> bool;
    fn forked(&self);
}

impl<B: Backend> AnyBackend for B {
    fn bind(&'static self, metadata: &'static Metadata) -> Option<Route> {
        let site = self.register(metadata)?;
        if metadata.kind() == Kind::Mark {
            return Some(Route::new(
                metadata,
                heap::leak(Bound::<B, true> { backend: self, site }),
                None,
            ));
        }
        let bound = heap::leak(Bound::<B, false> { backend: self, site });
        Some(Route::new(metadata, bound, self.direct(&bound.site)))
    }

    fn is_listening(&self) -> bool {
        Backend::is_listening(self)
    }

    fn forked(&self) {
        Backend::forked(self);
    }
}

#[repr(C)]
struct Bound<B: Backend, const IS_MARK: bool> {
    site: B::Site,
    backend: &'static B,
}

impl<B: Backend, const IS_MARK: bool> Sink for Bound<B, IS_MARK> {
    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        Backend::is_listening(self.backend).then_some(all)
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        if IS_MARK {
            self.backend.mark(&self.site, values);
            return Token::default();
        }
        self.backend.begin(&self.site, values)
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
