//! Makes one token of two, for a route that has to remember more than one thing about a range.

use crate::backend_trait::Token;
use crate::support::heap;
use core::ptr::{self, NonNull};

// The two low bits of a packed token say what the rest of it is.
const ONLY_FIRST: u64 = 0;
const ONLY_SECOND: u64 = 1;
const ADDRESS_OF_BOTH: u64 = 2;

/// Most tokens are zero, and two zeros make a zero, so this seldom needs the heap.
pub fn pack(tokens: [Token; 2]) -> Token {
    Token(match tokens.map(|token| token.0) {
        [first, 0] if first.leading_zeros() >= 2 => first << 2 | ONLY_FIRST,
        [0, second] if second.leading_zeros() >= 2 => second << 2 | ONLY_SECOND,
        _ => heap::put(tokens).as_ptr().expose_provenance() as u64 | ADDRESS_OF_BOTH,
    })
}

/// # Safety
///
/// The token came from [`pack`], and has not been given to [`unpack`].
pub unsafe fn peek(Token(packed): Token) -> [Token; 2] {
    match packed & 3 {
        ONLY_FIRST => [Token(packed >> 2), Token(0)],
        ONLY_SECOND => [Token(0), Token(packed >> 2)],
        // SAFETY: `pack` got this address from `put`.
        _ => unsafe { block(packed).read() },
    }
}

/// # Safety
///
/// The token came from [`pack`], and is not used again.
pub unsafe fn unpack(token: Token) -> [Token; 2] {
    // SAFETY: as the caller promised.
    unsafe { if token.0 & 3 == ADDRESS_OF_BOTH { heap::take(block(token.0)) } else { peek(token) } }
}

fn block(packed: u64) -> NonNull<[Token; 2]> {
    let address = ptr::with_exposed_provenance_mut((packed & !3) as usize);
    NonNull::new(address).expect("`put` gave this address")
}

#[test]
fn any_two_tokens_survive_packing() {
    let values = [0, 1, u64::MAX >> 2, (u64::MAX >> 2) + 1, u64::MAX].map(Token);
    for tokens in values.into_iter().flat_map(|first| values.map(|second| [first, second])) {
        // SAFETY: the token is used once.
        assert_eq!(unsafe { unpack(pack(tokens)) }, tokens);
    }
}
