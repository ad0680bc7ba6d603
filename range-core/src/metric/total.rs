//! [`Metric`], the totals that a program reads.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use core::time::Duration;

/// A total time, a count and a maximum, shared between threads. `metric =` and `with_metric` add to it.
///
/// A *use* is one timed stretch of code. It is counted on return, `?` and panic, whether or not
/// there is a range or a tool. Of nested uses on one thread, only the outermost counts. A use costs
/// two clock reads and two atomic additions.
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
///
/// - `metric` takes a static, a field, a reference or an `Arc<Metric>`, or a list of them. An `Arc`
///   is cloned instead of borrowed, so the body can still use `&mut self`. With `skip`, the code is
///   timed and has no range.
/// - `take()` gives the figures so far and starts again, as for a report each minute. The total doesn't
///   wrap.
/// - Of nested uses of one metric on one thread, only the outermost counts.
/// - `exclude = OTHER` subtracts the uses of `OTHER` that this thread begins meanwhile.
/// - An `async fn`, a block that awaits and `nvtx_start!` can change threads. They count wall time,
///   every use counts even if nested, and `exclude` is an error. With `per_poll`, each poll is a use.
///
/// A guard from `nvtx_start!` that has a metric is a `StartGuard<WallTimer>`, and can be stored in
/// a field. If the metric is not a static, the timer's type is `WallTimer<&'a Metric>` or
/// `WallTimer<Arc<Metric>>`. For a list of metrics it is a tuple of such timers.
#[derive(Default)]
pub struct Metric {
    nanos: AtomicU64,
    /// How many times `nanos` has overflowed. With 10,000 ranges open at all times, it overflows in
    /// three weeks.
    wraps: AtomicU64,
    count: AtomicU64,
    max: AtomicU64,
}

impl Metric {
    /// A metric at zero.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            nanos: AtomicU64::new(0),
            wraps: AtomicU64::new(0),
            count: AtomicU64::new(0),
            max: AtomicU64::new(0),
        }
    }

    /// The time of all finished uses, on all threads.
    #[must_use]
    pub fn total(&self) -> Duration {
        let nanos =
            u128::from(self.wraps.load(Relaxed)) << 64 | u128::from(self.nanos.load(Relaxed));
        Duration::new((nanos / 1_000_000_000) as u64, (nanos % 1_000_000_000) as u32)
    }

    /// How many uses have finished.
    #[must_use]
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// The time of the longest finished use.
    #[must_use]
    pub fn max(&self) -> Duration {
        Duration::from_nanos(self.max.load(Relaxed))
    }

    /// Gives the figures so far, and starts again from zero.
    ///
    /// Nothing is lost. A use that finishes on another thread at that moment may have its time in one
    /// period and its count in the next.
    ///
    /// ```
    /// static REQUESTS: range_core::Metric = range_core::Metric::new();
    ///
    /// range_core::nvtx_block!("request", metric = REQUESTS, {});
    /// let last_minute = REQUESTS.take();
    /// assert_eq!((last_minute.count(), REQUESTS.count()), (1, 0));
    /// assert_eq!(last_minute.max(), last_minute.total());
    /// ```
    pub fn take(&self) -> Self {
        let [nanos, wraps, count, max] = [&self.nanos, &self.wraps, &self.count, &self.max]
            .map(|figure| AtomicU64::new(figure.swap(0, Relaxed)));
        Self { nanos, wraps, count, max }
    }

    #[inline]
    pub(super) fn add(&self, nanos: u64) {
        if self.nanos.fetch_add(nanos, Relaxed).checked_add(nanos).is_none() {
            self.wraps.fetch_add(1, Relaxed);
        }
        self.count.fetch_add(1, Relaxed);
        if nanos > self.max.load(Relaxed) {
            self.max.fetch_max(nanos, Relaxed);
        }
    }
}

impl core::fmt::Debug for Metric {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = f.debug_struct("Metric");
        fields.field("total", &self.total()).field("count", &self.count());
        fields.field("max", &self.max()).finish()
    }
}

#[test]
fn the_total_does_not_wrap() {
    let (metric, month) = (Metric::new(), Duration::from_secs(30 * 24 * 3600));
    (0..100_000).for_each(|_| metric.add(month.as_nanos() as u64));
    metric.add(1);
    let taken = metric.take();
    assert_eq!((taken.total(), taken.max()), (month * 100_000 + Duration::from_nanos(1), month));
    assert_eq!((metric.total(), metric.max(), metric.count()), Default::default());
}
