//! One call path of one thread.

use crate::table::Item;
use range_backend::Payload;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};

// The modes of a node, which say what its next call does.
/// The path is timed, until a review finds it too short.
pub const TIMED: u8 = 0;
/// The path has launched work on a GPU, or its calls have values that say which row they belong in.
pub const ALWAYS_TIMED: u8 = 1;
/// The path is counted, and the thread's log has its latest count.
pub const COUNT_LOGGED: u8 = 2;
/// The path is counted, and has had calls since its count was last logged.
pub const COUNT_UNLOGGED: u8 = 3;

/// The path that a thread is in, and whether its innermost call is only counted.
///
/// ```
/// assert_eq!(range_probe::Position::OUTSIDE.node(), 0);
/// ```
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Position(pub(crate) u32);

impl Position {
    /// No range is open.
    pub const OUTSIDE: Self = Self(0);

    pub(crate) const BITS: u32 = 25;

    #[inline]
    pub(crate) fn new(node: u32, is_counted: bool) -> Self {
        Self(node << 1 | u32::from(is_counted))
    }

    /// The position in the low bits of a token, or of a call's id.
    #[inline(always)]
    pub(crate) fn in_low_bits(bits: u64) -> Self {
        Self(bits as u32 % (1 << Self::BITS))
    }

    /// The index of the path's [`Node`].
    #[inline]
    #[must_use]
    pub fn node(self) -> u32 {
        self.0 >> 1
    }

    /// Whether the innermost call reads no clock, so that only sampling can give its time.
    #[inline]
    #[must_use]
    pub fn is_counted(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Why the calls of a path are counted. All but the first are for calls that are *shed*, because the
/// collector has fallen behind. Each has paths of its own.
///
/// ```
/// assert!(range_probe::Counting::FirstPoll.is_shed());
/// ```
#[derive(Clone, Copy, PartialEq)]
pub enum Counting {
    /// They are counted only if they are too short to time.
    IfShort,
    /// They are shed push/pop ranges.
    Call,
    /// They are shed start/end ranges, so the thread is never in the path.
    StartEnd,
    /// Each is the first poll of a shed future.
    FirstPoll,
    /// Each is a later poll of a shed future.
    LaterPoll,
    /// Each is a shed poll of a future that is timed.
    PollOfTimed,
}

impl Counting {
    /// A path's site has its `Counting` above this many bits of its number.
    pub(crate) const SHIFT: u32 = 28;

    /// Whether it is not [`IfShort`](Self::IfShort).
    #[inline]
    #[must_use]
    pub fn is_shed(self) -> bool {
        self != Self::IfShort
    }
}

/// A call path: a site, under the path of its caller. Only its own thread counts in it.
#[repr(C, align(128))]
pub struct Node {
    pub(crate) calls: AtomicU64,
    /// The bits of the sum of the counted calls' payloads.
    pub(crate) payload: AtomicU64,
    /// How many allocations have been made in the path itself, and the sum of their sizes.
    allocations: AtomicU64,
    allocated_bytes: AtomicU64,
    pub(crate) index: AtomicU32,
    pub(crate) mode: AtomicU8,
    pub(crate) depth: AtomicU8,
    pub(crate) is_detached: AtomicBool,
    pub(crate) parent: AtomicU32,
    pub(crate) site: AtomicU32,
    /// The next node in each of the three lists of [`Paths`](crate::paths::Paths), and whether this
    /// node is in the last two.
    pub(crate) next_in_bucket: AtomicU32,
    pub(crate) next_counted: AtomicU32,
    pub(crate) next_unlogged: AtomicU32,
    pub(crate) has_been_counted: AtomicBool,
    pub(crate) is_unlogged: AtomicBool,
    /// When the outermost of its open timed calls began.
    pub(crate) began: AtomicU64,
    /// What is inside that call is never shed while its thread has timed fewer calls than this.
    pub(crate) whole_until: AtomicU64,
    pub(crate) batch: Batch,
}

/// The timed calls since a path was last reviewed.
#[repr(C)]
pub struct Batch {
    pub calls: AtomicU32,
    /// How many of the calls were not directly inside another, and the sum of the ticks of those.
    pub outermost: AtomicU32,
    pub ticks: AtomicU64,
    /// When the first call ended, and how many calls its thread had timed by then.
    pub since: AtomicU64,
    pub pushes: AtomicU64,
}

// SAFETY: it is made of integers and flags.
unsafe impl Item for Node {
    fn link(&self) -> &AtomicU32 {
        &self.next_in_bucket
    }
}

impl Node {
    /// Its index, for [`Memory::node`](crate::Memory::node).
    #[inline]
    pub fn index(&self) -> u32 {
        self.index.load(Relaxed)
    }

    /// The index of its caller's node, or 0. A [detached](Self::is_detached) node has that of some
    /// caller further out.
    #[inline]
    pub fn parent(&self) -> u32 {
        self.parent.load(Relaxed)
    }

    /// The number of its site, for [`Memory::site`](crate::Memory::site).
    #[inline]
    pub fn site(&self) -> u32 {
        self.site.load(Relaxed) % (1 << Counting::SHIFT)
    }

    /// Why its calls are counted, if they are.
    #[inline]
    pub fn counting(&self) -> Counting {
        use Counting::*;
        let index = (self.site.load(Relaxed) >> Counting::SHIFT) as usize;
        *[IfShort, Call, StartEnd, FirstPoll, LaterPoll].get(index).unwrap_or(&PollOfTimed)
    }

    /// Whether callers are missing above it, because the real path was too deep, or was one too
    /// many.
    #[inline]
    pub fn is_detached(&self) -> bool {
        self.is_detached.load(Relaxed)
    }

    /// How many calls have been counted and not timed, ever, and the sum of their payloads.
    pub fn counts(&self) -> (u64, f64) {
        (self.calls.load(Acquire), f64::from_bits(self.payload.load(Relaxed)))
    }

    /// How many allocations have been made in the path, ever, and the sum of their sizes. Those of
    /// the paths below it are left out.
    pub fn allocated(&self) -> (u64, u64) {
        (self.allocations.load(Acquire), self.allocated_bytes.load(Relaxed))
    }

    /// Only the node's own thread may call this.
    #[inline]
    pub(crate) fn count_allocation(&self, bytes: usize) {
        let sum = self.allocated_bytes.load(Relaxed).wrapping_add(bytes as u64);
        self.allocated_bytes.store(sum, Relaxed);
        self.allocations.store(self.allocations.load(Relaxed) + 1, Release);
    }

    /// Whether its next call will only be counted.
    #[inline]
    pub fn is_counted(&self) -> bool {
        self.mode.load(Relaxed) >= COUNT_LOGGED
    }

    /// Whether none of its calls will be counted any more.
    #[inline]
    pub fn is_always_timed(&self) -> bool {
        self.mode.load(Relaxed) == ALWAYS_TIMED
    }

    /// Makes its calls timed, until its thread reviews it again, unless they are shed. Any thread may
    /// call this.
    pub fn time_again(&self) {
        if self.counting().is_shed() {
            return;
        }
        _ = self
            .mode
            .fetch_update(Relaxed, Relaxed, |mode| (mode >= COUNT_LOGGED).then_some(TIMED));
    }

    /// Counts a call. Only the node's own thread may call this.
    #[inline(always)]
    pub(crate) fn count(&self, payload: Option<Payload>) {
        if let Some(payload) = payload {
            let payload = payload.to_f64();
            self.payload.store((self.counts().1 + payload).to_bits(), Relaxed);
        }
        self.calls.store(self.calls.load(Relaxed) + 1, Release);
    }

    /// Makes a new or reused node the node of this path.
    pub(crate) fn init(&self, index: u32, parent: Option<&Self>, site: u32, is_detached: bool) {
        self.index.store(index, Relaxed);
        self.parent.store(parent.map_or(0, Self::index), Relaxed);
        self.depth.store(parent.map_or(0, |parent| parent.depth.load(Relaxed)) + 1, Relaxed);
        self.site.store(site, Relaxed);
        self.is_detached.store(is_detached, Relaxed);
        self.mode.store(TIMED, Relaxed);
        for sum in [&self.calls, &self.payload, &self.allocations, &self.allocated_bytes] {
            sum.store(0, Relaxed);
        }
        self.has_been_counted.store(false, Relaxed);
        self.is_unlogged.store(false, Relaxed);
        self.batch.calls.store(0, Relaxed);
    }
}
