//! Prints how many options the first and later calls evaluated, and how often they allocated.

use range_core::{Metric, nvtx_mark, nvtx_range, nvtx_start};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Waker};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static EVALUATIONS: AtomicUsize = AtomicUsize::new(0);
static TIME: Metric = Metric::new();

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: as the caller promised.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promised.
        unsafe { System.dealloc(block, layout) }
    }
}

fn lazy() -> usize {
    EVALUATIONS.fetch_add(1, Relaxed)
}

#[nvtx_range(name = lazy(), args(a = lazy()), payload = lazy(), when = lazy() < 99, metric = TIME)]
fn work() {
    nvtx_mark!(payload = lazy(), domain = "d", category = "c", generics);
    drop(nvtx_start!(name = lazy()));
    _ = std::pin::pin!(polled()).poll(&mut Context::from_waker(Waker::noop()));
}

#[nvtx_range(per_poll, args(a = lazy()))]
async fn polled() {}

fn main() {
    let before = ALLOCATIONS.load(Relaxed);
    (0..3).for_each(|_| work());
    let (evaluated, allocated) = (EVALUATIONS.load(Relaxed), ALLOCATIONS.load(Relaxed) - before);
    println!("{evaluated} evaluated, {allocated} allocated, {} timed", TIME.count());
}
