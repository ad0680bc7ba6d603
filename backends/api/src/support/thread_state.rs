//! The one thread-local of the engine.

use core::cell::Cell;
use core::sync::atomic::{AtomicU32, AtomicU64};

/// A table has room for any `u16` as a slot, and as a depth, so no index needs a check.
pub const SLOTS: usize = 1 << u16::BITS;

/// What [`counting`](super::counting) keeps for one thread: a word for each slot, and then one for each open push/pop range.
///
/// A slot has the number of calls that it has counted above its low 16 bits. A frame has the range's slot in its low 16 bits.
pub type Table = [AtomicU64; 2 * SLOTS];

/// All that a range needs of its thread. A library pays for each thread-local that it looks up.
pub struct ThreadState {
    /// How many `ReentrancyGuard`s live here, plus a large number for each `Seal`.
    pub(super) guards: AtomicU32,
    /// How many push/pop ranges the recorder has open here, be they timed or counted.
    pub depth: Cell<u32>,
    /// How many of those, from the outermost, the recorder has written down.
    pub recorded_depth: Cell<u32>,
    pub table: Cell<Option<&'static Table>>,
}

std::thread_local! {
    /// It has no destructor, so it is there for as long as the thread runs.
    pub static THREAD: ThreadState = const {
        ThreadState { guards: AtomicU32::new(0), depth: Cell::new(0), recorded_depth: Cell::new(0), table: Cell::new(None) }
    };
}
