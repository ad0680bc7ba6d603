//! Several backends as one: a route that leads to two others, either of which may be such a pair.

use super::route::{Route, Sink};
use crate::seam::Token;
use crate::support::atomic_ref::AtomicRef;
use crate::support::heap;
use crate::support::map::{Map, address, hash_pair};
use crate::value::Values;
use core::ptr::{self, NonNull};

struct Pair {
    outer: &'static Route,
    inner: &'static Route,
    route: AtomicRef<Route>,
}

static PAIRS: Map<Pair> = Map::new();

/// The route to both. A range begins in `outer` first, and ends there last.
pub fn join(
    outer: Option<&'static Route>,
    inner: Option<&'static Route>,
) -> Option<&'static Route> {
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
        pack([self.outer.sink.begin(values), self.inner.sink.begin(values)])
    }

    fn end(&self, token: Token) {
        // SAFETY: `end` gets each token of `begin` once.
        let [outer, inner] = unsafe { unpack(token) };
        self.inner.end(inner);
        self.outer.end(outer);
    }
}

// The two low bits of a packed token say what the rest of it is.
const ADDRESS_OF_BOTH: u64 = 0;
const ONLY_FIRST: u64 = 1;
const ONLY_SECOND: u64 = 2;

/// Makes one token of two. Most are zero, so this seldom needs the heap.
pub fn pack(tokens: [Token; 2]) -> Token {
    Token(match tokens.map(|token| token.0) {
        [first, 0] if first.leading_zeros() >= 2 => first << 2 | ONLY_FIRST,
        [0, second] if second.leading_zeros() >= 2 => second << 2 | ONLY_SECOND,
        _ => heap::put(tokens).as_ptr().expose_provenance() as u64 | ADDRESS_OF_BOTH,
    })
}

/// # Safety
///
/// The token came from [`pack`], and is not used again.
pub unsafe fn unpack(Token(packed): Token) -> [Token; 2] {
    match packed & 3 {
        ONLY_FIRST => [Token(packed >> 2), Token(0)],
        ONLY_SECOND => [Token(0), Token(packed >> 2)],
        // SAFETY: `pack` got this address from `put`.
        _ => unsafe {
            heap::take(NonNull::new_unchecked(ptr::with_exposed_provenance_mut(packed as usize)))
        },
    }
}

#[test]
fn any_two_tokens_survive_packing() {
    let values = [0, 1, u64::MAX >> 2, (u64::MAX >> 2) + 1, u64::MAX].map(Token);
    for tokens in values.into_iter().flat_map(|first| values.map(|second| [first, second])) {
        // SAFETY: the token is used once.
        assert_eq!(unsafe { unpack(pack(tokens)) }, tokens);
    }
}
