//! Counts the calls that a recorder has chosen not to time, in a few instructions each.
//!
//! The recorder gives a thread a [`Table`], and each site a *slot* in that. While a slot has an
//! allowance, the engine counts the site's calls there and doesn't call the recorder.
//!
//! If the slot is [`FRAMED`], the engine also notes that the call is open, so that a range inside it
//! can be put in its place. That doubles the cost, so the recorder spares the very shortest sites it.

use super::thread_state::{SLOTS, THREAD, Table};
use crate::backend::Token;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

/// The slot of a site whose calls are never counted.
pub const NEVER_COUNTED: u16 = 1;

/// The bits of a slot that have its allowance, and the one above them. The count has the rest.
pub const ALLOWANCE: u64 = FRAMED - 1;
pub const FRAMED: u64 = 1 << 15;

/// The token of a counted call that has no frame. The recorder adds 4 to it every millisecond, so a
/// call that ends with another has been a long one. Its high bits keep it apart from any backend's.
pub static TICK: AtomicU64 = AtomicU64::new(FIRST_TICK);
pub const FIRST_TICK: u64 = 0x6A09_E600_0000_0003;

/// What the token of a call that has a frame differs by.
pub const HAS_FRAME: u64 = 1 << 63;

#[inline(always)]
pub fn slot(table: &Table, slot: u16) -> &AtomicU64 {
    &table[usize::from(slot)]
}

#[inline(always)]
pub fn frame(table: &Table, depth: u32) -> &AtomicU64 {
    &table[SLOTS + usize::from(depth as u16)]
}

/// Counts a call and gives its token, if its slot has any allowance left on this thread.
#[inline(always)]
pub fn try_begin(number: u16) -> Option<Token> {
    THREAD.with(|thread| {
        let table = thread.table.get()?;
        let word = slot(table, number).load(Relaxed);
        if word & ALLOWANCE == 0 {
            return None;
        }
        slot(table, number).store(word.wrapping_add((1 << 16) - 1), Relaxed);
        let tick = TICK.load(Relaxed);
        if word & FRAMED == 0 {
            return Some(Token(tick));
        }
        let depth = thread.depth.get();
        thread.depth.set(depth.wrapping_add(1));
        frame(table, depth).store(number.into(), Relaxed);
        Some(Token(tick | HAS_FRAME))
    })
}

/// Whether this is a counted call that needs nothing done at its end.
#[inline(always)]
pub fn is_over(token: Token) -> bool {
    token.0 == TICK.load(Relaxed)
}

/// Ends a counted call that has a frame. Returns `false` if the recorder has to, as for any other call.
#[inline(always)]
pub fn try_end(token: Token) -> bool {
    is_over(Token(token.0 ^ HAS_FRAME))
        && THREAD.with(|thread| {
            let depth = thread.depth.get();
            let is_unrecorded = depth != thread.recorded_depth.get();
            if is_unrecorded {
                thread.depth.set(depth.wrapping_sub(1));
            }
            is_unrecorded
        })
}

/// Whether the user has left the throttle unset. Otherwise the recorder times every call that it gets.
pub static IS_ALLOWED: AtomicBool = AtomicBool::new(true);
