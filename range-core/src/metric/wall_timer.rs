//! The guard behind `metric =` on a start/end range.

use super::timer::{Source, nanos_since};
use super::total::Metric;
use core::ops::Deref;
use std::time::Instant;

/// The part of a [`StartGuard`](crate::StartGuard) that adds the range's time to a metric.
///
/// `M` is `&Metric` or `Arc<Metric>`, depending on what `metric =` was given. With a list of
/// metrics, the guard has a tuple of timers. A `WallTimer` may end on another thread, so it doesn't
/// track nesting, and every use counts.
///
/// ```
/// use range_core::{Metric, StartGuard, WallTimer, nvtx_start};
///
/// static IN_FLIGHT: Metric = Metric::new();
///
/// struct Request {
///     _in_flight: StartGuard<WallTimer>,
/// }
///
/// drop(Request { _in_flight: nvtx_start!("request", metric = IN_FLIGHT) });
/// assert_eq!(IN_FLIGHT.count(), 1);
/// ```
#[derive(Debug)]
pub struct WallTimer<M: Deref<Target = Metric> = &'static Metric> {
    metric: M,
    start: Instant,
}

#[doc(hidden)]
#[inline]
pub fn wall_timer<S: Source>(source: S) -> WallTimer<S::Held> {
    WallTimer { metric: source.hold(), start: Instant::now() }
}

impl<M: Deref<Target = Metric>> Drop for WallTimer<M> {
    fn drop(&mut self) {
        self.metric.add(nanos_since(self.start));
    }
}
