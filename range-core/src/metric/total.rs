//! The total that a program reads.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use core::time::Duration;

/// A total time and a count, shared between threads. `metric =` and `with_metric` add to it.
///
/// It counts on return, `?` and panic, whether or not there is a range or a tool. Of nested uses
/// on one thread, only the outermost counts. A use costs two clock reads and two atomic additions.
///
/// ```
/// use range_core::{Metric, nvtx_range};
///
/// static SOLVE: Metric = Metric::new();
///
/// #[nvtx_range(metric = SOLVE)]
/// fn fibonacci(n: u32) -> u32 {
///     if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
/// }
///
/// fibonacci(10);
/// assert_eq!(SOLVE.count(), 1);
/// println!("solved in {:?}", SOLVE.total());
/// ```
#[derive(Default)]
pub struct Metric {
    nanos: AtomicU64,
    count: AtomicU64,
}

impl Metric {
    /// A metric at zero.
    #[must_use]
    pub const fn new() -> Self {
        Self { nanos: AtomicU64::new(0), count: AtomicU64::new(0) }
    }

    /// The time of all finished uses, on all threads.
    #[must_use]
    pub fn total(&self) -> Duration {
        Duration::from_nanos(self.nanos.load(Relaxed))
    }

    /// How many uses have finished.
    #[must_use]
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    #[inline]
    pub(super) fn add(&self, nanos: u64) {
        self.nanos.fetch_add(nanos, Relaxed);
        self.count.fetch_add(1, Relaxed);
    }
}

impl core::fmt::Debug for Metric {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = f.debug_struct("Metric");
        fields.field("total", &self.total()).field("count", &self.count()).finish()
    }
}
