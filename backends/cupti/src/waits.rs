//! Tells a call of the driver that waited for the device from one that is just slow.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A stream's queue holds about twice this many launches. The next one waits for room.
const LONG_QUEUE: u64 = 512;

/// A call has waited if it takes this many nanoseconds more than twice the quickest of its kind.
const LEAST_WAIT: u64 = 50_000;

/// Freeing memory takes up to this long with nothing to wait for.
const LEAST_WAIT_OF_FREE: u64 = 1_000_000;

/// The calls of the driver that may wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Kernel,
    Graph,
    Memset,
    Copy,
    /// With pageable memory, even an asynchronous copy to the host waits for all of its stream.
    CopyToHost,
    Free,
    Synchronize,
}

/// What the calls so far have shown.
pub struct Waits {
    /// How many launches there have been since any thread waited for all that was before it.
    queued: AtomicU64,
    /// The nanoseconds of the quickest launch of a graph, and of anything else. That is the host's own cost.
    quickest_graph: AtomicU64,
    quickest: AtomicU64,
}

impl Waits {
    pub const fn new() -> Self {
        Self {
            queued: AtomicU64::new(0),
            quickest_graph: AtomicU64::new(u64::MAX),
            quickest: AtomicU64::new(u64::MAX),
        }
    }

    /// Takes a call that has returned after `nanos`, and says whether it was a wait.
    pub fn add(&self, call: Call, nanos: u64) -> bool {
        let is_slow = || {
            let quickest = if call == Call::Graph { &self.quickest_graph } else { &self.quickest };
            let usual = Some(quickest.fetch_min(nanos, Relaxed)).filter(|&usual| usual < u64::MAX);
            nanos >= 2 * usual.unwrap_or_default() + LEAST_WAIT
        };
        let queued = match call {
            Call::CopyToHost | Call::Synchronize => self.queued.swap(0, Relaxed),
            Call::Free => self.queued.load(Relaxed),
            _ => self.queued.fetch_add(1, Relaxed),
        };
        match call {
            Call::Synchronize => true,
            Call::Copy | Call::CopyToHost => is_slow(),
            Call::Kernel | Call::Graph | Call::Memset => is_slow() && queued >= LONG_QUEUE,
            Call::Free => queued > 0 && nanos >= LEAST_WAIT_OF_FREE,
        }
    }
}

#[test]
fn launches_that_are_slow_on_the_host_are_no_waits() {
    let waits = Waits::new();
    assert!((0..5000).all(|_| !waits.add(Call::Kernel, 150_000)));
    assert!(waits.add(Call::Kernel, 2_000_000), "the queue is full");
    assert!(!waits.add(Call::CopyToHost, 160_000));
    assert!(!waits.add(Call::Kernel, 2_000_000), "the copy has emptied the queue");
    assert!(waits.add(Call::CopyToHost, 2_000_000));
}
