//! Makes one token of two, for a route that has to remember two things about a range.

use range_backend::Token;
use range_backend::support::slab::Slab;

/// The pairs of tokens that don't fit in one.
static LARGE_TOKENS: Slab<[Token; 2]> = Slab::new();

// The lowest two bits of a packed token say what the rest is.
/// The second token has the bits from [`SECOND_SHIFT`] up, and the first those between.
const BOTH: u64 = 0;
/// One of [`LARGE_TOKENS`].
const LARGE: u64 = 1;
/// One token, while the other is zero.
const FIRST: u64 = 2;
const SECOND: u64 = 3;

const SECOND_SHIFT: u32 = 18;

/// Most tokens are small, or have a zero beside them, and then threads share nothing for it.
pub fn pack(tokens: [Token; 2]) -> Token {
    let packed = Token(match tokens.map(|Token(number)| number) {
        [0, second] => second << 2 | SECOND,
        [first, 0] => first << 2 | FIRST,
        [first, second] => second << SECOND_SHIFT | first << 2 | BOTH,
    });
    if split(packed) == tokens { packed } else { Token(LARGE_TOKENS.insert(tokens).0 << 2 | LARGE) }
}

/// The two tokens of a range that stays open.
pub fn peek(packed: Token) -> [Token; 2] {
    large(packed).and_then(|token| LARGE_TOKENS.with(token, |both| *both)).unwrap_or(split(packed))
}

/// The two tokens of a range that ends.
pub fn unpack(packed: Token) -> [Token; 2] {
    large(packed).and_then(|token| LARGE_TOKENS.remove(token)).unwrap_or(split(packed))
}

fn large(Token(packed): Token) -> Option<Token> {
    (packed & 3 == LARGE).then_some(Token(packed >> 2))
}

fn split(Token(packed): Token) -> [Token; 2] {
    match packed & 3 {
        FIRST => [packed >> 2, 0],
        SECOND => [0, packed >> 2],
        _ => [(packed % (1 << SECOND_SHIFT)) >> 2, packed >> SECOND_SHIFT],
    }
    .map(Token)
}

#[test]
fn any_two_tokens_survive_packing() {
    let values = [0, 1, 0xFFFF, 0x1_0000, u64::MAX >> 17, 1 << 47, 1 << 63, u64::MAX].map(Token);
    for tokens in values.into_iter().flat_map(|first| values.map(|second| [first, second])) {
        let packed = pack(tokens);
        assert_eq!([peek(packed), unpack(packed)], [tokens; 2]);
    }
}
