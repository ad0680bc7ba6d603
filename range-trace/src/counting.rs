//! Counts the allocations of each range.

use crate::recorder;
use std::alloc::GlobalAlloc;

/// An allocator that adds each allocation to the range that makes it, and leaves the work to `A`.
///
/// `cargo ranges` installs one by itself. While nothing records, it adds two loads to an allocation.
///
/// ```
/// use std::alloc::System;
///
/// #[global_allocator]
/// static ALLOCATOR: range_trace::Counting<System> = range_trace::Counting::new(System);
///
/// let stats = range_trace::stats();
/// range_core::nvtx_block!("fill", { std::hint::black_box(vec![0_u8; 100]) });
/// let summary = stats.summary();
/// let fill = summary.get("fill").unwrap();
/// assert_eq!((fill.allocations, fill.allocated_bytes), (1, 100));
/// ```
#[derive(Debug, Default)]
pub struct Counting<A>(A);

impl<A> Counting<A> {
    /// Wraps any allocator, such as `System`, jemalloc or mimalloc.
    pub const fn new(inner: A) -> Self {
        Self(inner)
    }

    /// The allocator that does the work.
    pub const fn inner(&self) -> &A {
        &self.0
    }
}

range_probe::counting_allocator!(impl[A: GlobalAlloc] Counting<A>, |this| this.0, count_allocation);

/// Adds an allocation of this size to the innermost range of this thread, as [`Counting`] does. It is
/// for an allocator or an arena of your own, and itself never allocates.
///
/// ```
/// let stats = range_trace::stats();
/// range_core::nvtx_block!("bump", { range_trace::count_allocation(64) });
/// assert_eq!(stats.summary().get("bump").unwrap().allocated_bytes, 64);
/// ```
#[inline]
pub fn count_allocation(bytes: usize) {
    recorder::count_allocation(bytes);
}
