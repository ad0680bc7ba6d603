//! The token of a push/pop range, which is `serial (12 bits) | own position (25) | previous
//! position (25)`.
//!
//! The serial number is zero for a counted call. A range that was not recorded has the token zero.

use crate::node::Position;
use range_backend::Token;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// A timed call's serial number has this bit set, and the low bits of a count of calls below it.
const TIMED_BIT: u64 = 1 << 11;

#[inline(always)]
pub fn counted(own: Position, from: Position) -> Token {
    Token(u64::from(own.0) << Position::BITS | u64::from(from.0))
}

/// `calls` is how many calls the thread has timed.
#[inline(always)]
pub fn timed(calls: u64, own: Position, from: Position) -> Token {
    Token((TIMED_BIT | (calls % TIMED_BIT)) << (2 * Position::BITS) | counted(own, from).0)
}

/// The range's own position, and the one to go back to.
#[inline(always)]
pub fn positions(Token(token): Token) -> [Position; 2] {
    [Position::in_low_bits(token >> Position::BITS), Position::in_low_bits(token)]
}

/// The id of a timed call, by which the log tells it from the other open calls. For a counted call
/// it is the call's own position.
#[inline(always)]
pub fn call_id(Token(token): Token) -> u64 {
    token >> Position::BITS
}

/// Ends a call, if it was counted and is the innermost of the thread that has this position. A timed
/// call never matches, because its serial number keeps its id from being a position.
#[inline(always)]
pub fn try_end_counted(position: &AtomicU64, token: Token) -> bool {
    let is_innermost = position.load(Relaxed) == call_id(token);
    if is_innermost {
        position.store(positions(token)[1].0.into(), Release);
    }
    is_innermost
}
