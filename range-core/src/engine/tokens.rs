//! Makes one token of two, for a route that has to remember two things about a range.

use range_backend::Token;
use range_backend::support::slab::Slab;

/// The pairs of tokens that don't fit in one.
static LARGE_TOKENS: Slab<[Token; 2]> = Slab::new();

/// In a packed token, the lowest bit says that the rest is one of [`LARGE_TOKENS`]. Otherwise the
/// second token has the bits from this one up, and the first those between.
const SECOND_SHIFT: u32 = 17;

/// Most tokens are small, and then threads share nothing for it.
pub fn pack(tokens: [Token; 2]) -> Token {
    let [Token(first), Token(second)] = tokens;
    let packed = Token(second << SECOND_SHIFT | first << 1);
    if split(packed) == tokens { packed } else { Token(LARGE_TOKENS.insert(tokens).0 << 1 | 1) }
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
    (packed & 1 == 1).then_some(Token(packed >> 1))
}

fn split(Token(packed): Token) -> [Token; 2] {
    [Token((packed % (1 << SECOND_SHIFT)) >> 1), Token(packed >> SECOND_SHIFT)]
}

#[test]
fn any_two_tokens_survive_packing() {
    let values = [0, 1, 0xFFFF, 0x1_0000, u64::MAX >> 17, 1 << 47, 1 << 63, u64::MAX].map(Token);
    for tokens in values.into_iter().flat_map(|first| values.map(|second| [first, second])) {
        let packed = pack(tokens);
        assert_eq!([peek(packed), unpack(packed)], [tokens; 2]);
    }
}
