//! Counts the calls that a recorder has chosen not to time, in a few instructions each.
//!
//! The recorder gives a thread a [`Table`], and each site a *slot* in that. While a slot has an
//! allowance, the engine counts the site's calls there and doesn't call the recorder. It also notes
//! which of them are open, so that a range inside one can still be put in its place.

use super::thread_state::{SLOTS, THREAD, Table};
use crate::backend::Token;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

/// The slot of a site whose calls are never counted.
pub const NEVER_COUNTED: u16 = 1;

/// The token of a counted call. The recorder changes it every millisecond, so a call that ends with
/// another has been a long one. Its low two bits are set, as those of no other token of the recorder's are.
pub static TICK: AtomicU64 = AtomicU64::new(3);

#[inline(always)]
pub fn slot(table: &Table, slot: u16) -> &AtomicU64 {
    &table[usize::from(slot) % SLOTS]
}

#[inline(always)]
pub fn frame(table: &Table, depth: u16) -> &AtomicU64 {
    &table[SLOTS + usize::from(depth)]
}

/// Counts a call and gives its token, if its slot has any allowance left on this thread.
#[inline(always)]
pub fn try_begin(number: u16) -> Option<Token> {
    THREAD.with(|thread| {
        let table = thread.table.get()?;
        let word = slot(table, number).load(Relaxed);
        if word as u16 == 0 {
            return None;
        }
        slot(table, number).store(word.wrapping_add((1 << 16) - 1), Relaxed);
        let depth = thread.depth.get();
        thread.depth.set(depth.wrapping_add(1));
        frame(table, depth).store(number.into(), Relaxed);
        Some(Token(TICK.load(Relaxed)))
    })
}

/// Ends a counted call. Returns `false` if the recorder has to, as for any call that is not one.
#[inline(always)]
pub fn try_end(token: Token) -> bool {
    token.0 == TICK.load(Relaxed)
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
