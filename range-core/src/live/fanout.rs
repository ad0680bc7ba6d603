//! Several backends as one: a route that leads to two others, either of which may be such a pair.

use super::route::{Route, Sink};
use super::slot;
use super::tokens::{pack, peek, unpack};
use crate::form::Kind;
use crate::metadata::Metadata;
use crate::seam::Token;
use crate::support::atomic_ref::AtomicRef;
use crate::support::map::{Map, address, hash_pair};
use crate::values::{Fields, Values};
use core::mem::ManuallyDrop;
use core::ptr;

struct Pair {
    outer: &'static Route,
    inner: &'static Route,
    route: AtomicRef<Route>,
}

static PAIRS: Map<Pair> = Map::new();

/// The route from a site to every installed backend that wants it.
pub fn to_all_backends(metadata: &'static Metadata) -> Option<&'static Route> {
    slot::installed().map(|slot| slot.route(metadata)).fold(None, join)
}

/// The route to both. A range begins in `outer` first, and ends there last.
fn join(outer: Option<&'static Route>, inner: Option<&'static Route>) -> Option<&'static Route> {
    let (Some(outer), Some(inner)) = (outer, inner) else {
        return outer.or(inner);
    };
    let pair = PAIRS.find_or_add(
        hash_pair(address(outer), address(inner)),
        |pair| ptr::eq(pair.outer, outer) && ptr::eq(pair.inner, inner),
        || Pair { outer, inner, route: AtomicRef::empty() },
    );
    Some(pair.route.get_or_insert_with(|| Route::new(outer.metadata, pair, None)))
}

/// Ends a range when it is dropped, so that a backend that panics leaves the others balanced.
struct Ends(&'static Route, Token);

impl Drop for Ends {
    fn drop(&mut self) {
        if matches!(self.0.metadata.kind(), Kind::PushPop | Kind::StartEnd) {
            self.0.end(self.1);
        }
    }
}

impl Sink for Pair {
    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        match (self.outer.listening(), self.inner.listening()) {
            (Some(outer), Some(inner))
                if ptr::eq(outer, self.outer) && ptr::eq(inner, self.inner) =>
            {
                Some(all)
            }
            (outer, inner) => join(outer, inner),
        }
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        let outer = Ends(self.outer, self.outer.sink.begin(values));
        let inner = self.inner.sink.begin(values);
        pack([ManuallyDrop::new(outer).1, inner])
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        // SAFETY: the range is open.
        let [outer, inner] = unsafe { peek(token) };
        self.outer.sink.record(outer, fields.clone());
        self.inner.sink.record(inner, fields);
    }

    fn end(&self, token: Token) {
        // SAFETY: `end` gets each token of `begin` once.
        let [outer, inner] = unsafe { unpack(token) };
        let _outer = Ends(self.outer, outer);
        self.inner.end(inner);
    }
}
