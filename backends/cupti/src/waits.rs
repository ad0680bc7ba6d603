//! Decides whether a driver call waited for the device, or was merely slow on the host.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A launch can count as a wait only if at least this many launches may be queued. A stream's queue
/// holds about twice this many, and a launch into a full queue waits for room.
const LONG_QUEUE: u64 = 512;

/// A call counts as slow if it takes at least this many nanoseconds more than twice the fastest
/// comparable call.
const MIN_WAIT_NANOS: u64 = 50_000;

/// Freeing memory can take this many nanoseconds even when there is nothing to wait for.
const MIN_FREE_WAIT_NANOS: u64 = 1_000_000;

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

/// The statistics of earlier calls, against which each new call is judged.
pub struct WaitDetector {
    /// The number of launches since any thread last waited for all earlier work. It estimates the
    /// length of the queue.
    queued: AtomicU64,
    /// The duration of the fastest launch of a graph, which estimates the overhead on the host.
    fastest_graph: AtomicU64,
    /// The duration of the fastest launch of a kernel, a copy or a memset, for the same purpose.
    fastest: AtomicU64,
}

impl WaitDetector {
    pub const fn new() -> Self {
        Self {
            queued: AtomicU64::new(0),
            fastest_graph: AtomicU64::new(u64::MAX),
            fastest: AtomicU64::new(u64::MAX),
        }
    }

    /// Adds a call that took `nanos` to the statistics, and returns whether the call was a wait.
    pub fn add(&self, call: Call, nanos: u64) -> bool {
        let is_slow = || {
            let fastest = if call == Call::Graph { &self.fastest_graph } else { &self.fastest };
            let baseline =
                Some(fastest.fetch_min(nanos, Relaxed)).filter(|&baseline| baseline < u64::MAX);
            nanos >= 2 * baseline.unwrap_or_default() + MIN_WAIT_NANOS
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
            Call::Free => queued > 0 && nanos >= MIN_FREE_WAIT_NANOS,
        }
    }
}

#[test]
fn launches_that_are_slow_on_the_host_are_no_waits() {
    let waits = WaitDetector::new();
    assert!((0..5000).all(|_| !waits.add(Call::Kernel, 150_000)));
    assert!(waits.add(Call::Kernel, 2_000_000), "the queue is full");
    assert!(!waits.add(Call::CopyToHost, 160_000));
    assert!(!waits.add(Call::Kernel, 2_000_000), "the copy has emptied the queue");
    assert!(waits.add(Call::CopyToHost, 2_000_000));
}
