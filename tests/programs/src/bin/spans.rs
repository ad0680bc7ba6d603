//! Code that is marked with `tracing`. Its argument says what it does.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt::{self, Debug};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tracing::{Instrument, field, info, info_span};
use tracing_subscriber::layer::Identity;
use tracing_subscriber::prelude::*;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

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

struct NeverFormatted;

impl Debug for NeverFormatted {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("no tool listens")
    }
}

/// How many allocations some spans take under this subscriber, the first ones included.
fn allocations(subscriber: impl tracing::Subscriber + Send + Sync) -> usize {
    tracing::subscriber::with_default(subscriber, || {
        let before = ALLOCATIONS.load(Relaxed);
        for _ in 0..100 {
            let span = info_span!("idle", value = ?NeverFormatted).entered();
            span.record("value", field::debug(NeverFormatted));
            info!(value = ?NeverFormatted);
        }
        ALLOCATIONS.load(Relaxed) - before
    })
}

fn main() {
    let registry = tracing_subscriber::registry;
    if std::env::args().nth(1).as_deref() == Some("idle") {
        let layers = tracing_ranges::layer().and_then(tracing_ranges::layer().whole_life());
        let both = registry().with(Identity::new()).with(layers);
        let [_warm_up, plain] = [(); 2].map(|()| allocations(registry().with(Identity::new())));
        return println!("{} more", allocations(both) - plain);
    }
    if std::env::args().nth(1).as_deref() == Some("empty") {
        registry().with(tracing_ranges::layer().whole_life()).init();
        info_span!("request", user = field::Empty).record("user", None::<u64>).record("user", "");
        return;
    }
    registry().with(tracing_ranges::layer()).init();
    let stored = info_span!(target: "model::layers", "stored", http.status = 200);
    (0..10).for_each(|_| stored.in_scope(|| range_core::nvtx_block!("marked", {})));
    info_span!("late", status = field::Empty).entered().record("status", "done");

    let runtime = tokio::runtime::Builder::new_multi_thread().build().unwrap();
    let task = async {
        for poll in 1..=3 {
            info!("poll {poll}");
            tokio::task::yield_now().await;
        }
    };
    runtime.block_on(runtime.spawn(task.instrument(info_span!("task")))).unwrap();
}
