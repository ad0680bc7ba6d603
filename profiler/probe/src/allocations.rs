//! Adds each allocation to the path that its thread is in.

use crate::cpu;
use crate::local::{LOCAL, thread_unless_busy, while_busy};
use crate::memory::{Memory, Thread};
use crate::node::Node;
use range_sys::guard::{self, ReentrancyGuard};
use range_sys::map::{address, hash_number};
use std::sync::atomic::Ordering::Relaxed;

impl Memory {
    /// Counts an allocation by this thread, unless the profiler itself is making it.
    ///
    /// ```
    /// let memory = range_probe::Memory::new();
    /// memory.set_listening(true);
    /// memory.count_allocation(24);
    /// assert_eq!(memory.allocated_outside(), Some((1, 24)));
    /// ```
    #[inline]
    pub fn count_allocation(&self, bytes: usize) {
        if !self.is_listening() || ReentrancyGuard::is_held() {
            return;
        }
        let thread = thread_unless_busy().filter(|thread| !thread.paths.is_entering());
        match thread.and_then(|thread| Some((thread, self.node(thread.paths.position().node())?))) {
            Some((thread, node)) => {
                node.count_allocation(bytes);
                if !node.is_unlogged.load(Relaxed) {
                    self.list(thread, node);
                }
            }
            None => self.count_outside(bytes),
        }
    }

    /// Lets the collector, and the thread's own log, find a path that has new allocations.
    #[cold]
    fn list(&self, thread: &Thread, node: &Node) {
        self.expect_allocations();
        while_busy(|| {
            thread.paths.add_to_counted(node);
            thread.paths.set_unlogged(node);
        });
    }

    fn count_outside(&self, bytes: usize) {
        LOCAL.with(|local| {
            let all = &self.header.outside;
            let own = &all[(hash_number(address(local)) >> 32) as usize % all.len()];
            own.count.fetch_add(1, Relaxed);
            own.bytes.fetch_add(bytes as u64, Relaxed);
            // This is how a thread that has no ranges comes to be sampled from its start.
            if !local.has_allocated.replace(true) {
                let _guards = guard::both();
                self.expect_allocations();
                cpu::watch_this_thread(local, false);
            }
        });
    }

    /// Says that allocations are being counted, so that a range with none has a true zero.
    pub fn expect_allocations(&self) {
        if !self.header.counts_allocations.load(Relaxed) {
            self.header.counts_allocations.store(true, Relaxed);
        }
    }

    /// How many allocations have been made outside any range, ever, and the sum of their sizes. It
    /// is `None` if nothing counts allocations.
    pub fn allocated_outside(&self) -> Option<(u64, u64)> {
        self.header.counts_allocations.load(Relaxed).then(|| {
            self.header.outside.iter().fold((0_u64, 0_u64), |(count, bytes), own| {
                let more = [&own.count, &own.bytes].map(|word| word.load(Relaxed));
                (count.wrapping_add(more[0]), bytes.wrapping_add(more[1]))
            })
        })
    }
}

/// Implements `GlobalAlloc` for a type that counts each allocation, and leaves the work to another
/// allocator. `$inner` is that allocator, and `$count` is a function that takes the size.
///
/// ```
/// struct Counting;
/// range_probe::counting_allocator!(impl[] Counting, |_this| std::alloc::System, |_size| ());
/// ```
#[macro_export]
macro_rules! counting_allocator {
    (impl[$($generics:tt)*] $type:ty, |$this:ident| $inner:expr, $count:expr) => {
        // SAFETY: each method passes its arguments on to the same method of the inner allocator.
        #[allow(unsafe_code)]
        unsafe impl<$($generics)*> ::core::alloc::GlobalAlloc for $type {
            #[inline]
            unsafe fn alloc(&self, layout: ::core::alloc::Layout) -> *mut u8 {
                let $this = self;
                $count(layout.size());
                // SAFETY: as above.
                unsafe { ::core::alloc::GlobalAlloc::alloc(&$inner, layout) }
            }

            #[inline]
            unsafe fn alloc_zeroed(&self, layout: ::core::alloc::Layout) -> *mut u8 {
                let $this = self;
                $count(layout.size());
                // SAFETY: as above.
                unsafe { ::core::alloc::GlobalAlloc::alloc_zeroed(&$inner, layout) }
            }

            #[inline]
            unsafe fn realloc(&self, old: *mut u8, layout: ::core::alloc::Layout, size: usize) -> *mut u8 {
                let $this = self;
                $count(size);
                // SAFETY: as above.
                unsafe { ::core::alloc::GlobalAlloc::realloc(&$inner, old, layout, size) }
            }

            #[inline]
            unsafe fn dealloc(&self, old: *mut u8, layout: ::core::alloc::Layout) {
                let $this = self;
                // SAFETY: as above.
                unsafe { ::core::alloc::GlobalAlloc::dealloc(&$inner, old, layout) }
            }
        }
    };
}
