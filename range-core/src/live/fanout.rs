//! Several backends as one: a route that leads to two others, either of which may be such a pair.

use super::route::{Route, Sink};
use super::slot;
use super::tokens::{pack, peek, unpack};
use super::wrapper::{EndOnDrop, Wrappers};
use crate::backend_trait::Token;
use crate::metadata::Metadata;
use crate::values::{Fields, Values};
use core::mem::ManuallyDrop;
use core::ptr;

struct Pair {
    outer: &'static Route,
    inner: &'static Route,
}

static PAIRS: Wrappers<Pair> = Wrappers::new();

/// The route from a site to every installed backend that wants it.
pub fn to_all_backends(metadata: &'static Metadata) -> Option<&'static Route> {
    slot::installed().map(|slot| slot.route(metadata)).fold(None, join)
}

/// The route to both. A range begins in `outer` first, and ends there last.
fn join(outer: Option<&'static Route>, inner: Option<&'static Route>) -> Option<&'static Route> {
    let (Some(outer), Some(inner)) = (outer, inner) else {
        return outer.or(inner);
    };
    Some(PAIRS.around(outer, Some(inner), || Pair { outer, inner }))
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
        let outer = EndOnDrop(self.outer, self.outer.sink.begin(values));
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
        let _outer = EndOnDrop(self.outer, outer);
        self.inner.end(inner);
    }
}
