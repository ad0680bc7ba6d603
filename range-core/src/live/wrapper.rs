//! What the routes that lead through other routes have in common.
//!
//! The engine has three such *wrappers*: a pair of backends, the throttle's timer, and `sync`.

use super::route::{Route, Sink};
use crate::backend_trait::Token;
use crate::form::Kind;
use crate::support::atomic_ref::AtomicRef;
use crate::support::map::{Map, address, hash_pair};

/// The wrappers of one type. Routes are never freed, so each is made once and found again.
pub struct Wrappers<S: 'static>(Map<Wrapper<S>>);

struct Wrapper<S> {
    /// The addresses of the routes that it wraps.
    key: (usize, usize),
    sink: S,
    route: AtomicRef<Route>,
}

impl<S: Sink> Wrappers<S> {
    pub const fn new() -> Self {
        Self(Map::new())
    }

    /// The route to the sink that wraps one or two others. `new` makes that sink the first time.
    pub fn around(
        &self,
        first: &'static Route,
        second: Option<&'static Route>,
        new: impl Fn() -> S,
    ) -> &'static Route {
        let key = (address(first), second.map_or(0, address));
        let wrapper = self.0.find_or_add(
            hash_pair(key.0, key.1),
            |wrapper| wrapper.key == key,
            || Wrapper { key, sink: new(), route: AtomicRef::empty() },
        );
        wrapper.route.get_or_insert_with(|| Route::new(first.metadata, &wrapper.sink, None))
    }
}

/// Ends a range when it is dropped, so that a panic in a backend or a hook leaves it balanced.
pub struct EndOnDrop(pub &'static Route, pub Token);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        if matches!(self.0.metadata.kind(), Kind::PushPop | Kind::StartEnd) {
            self.0.end(self.1);
        }
    }
}
