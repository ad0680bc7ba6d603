//! The samples of one counter.

/// What the samples of one `nvtx_counter!` came to.
///
/// ```
/// let stats = range_trace::stats();
/// for depth in [1, 5, 3] {
///     range_core::nvtx_counter!("queue depth", depth);
/// }
/// let summary = stats.summary();
/// let queue = &summary.counters()[0];
/// assert_eq!((queue.samples, queue.max, queue.mean(), queue.last), (3, 5.0, 3.0, 3.0));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counter {
    /// The name.
    pub name: String,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// How many samples there were.
    pub samples: u64,
    /// The least sample.
    pub min: f64,
    /// The greatest sample.
    pub max: f64,
    /// The latest sample.
    pub last: f64,
    sum: f64,
}

impl Counter {
    /// The mean of the samples. Each counts the same, however long its value held.
    #[must_use]
    pub fn mean(&self) -> f64 {
        self.sum / self.samples as f64
    }

    pub(crate) fn new(name: String, domain: Option<&'static str>) -> Self {
        // `f64::min` and `f64::max` ignore a NaN, so the first sample replaces these.
        Self { name, domain, samples: 0, min: f64::NAN, max: f64::NAN, last: 0.0, sum: 0.0 }
    }

    pub(crate) fn add(&mut self, value: f64, is_latest: bool) {
        self.samples += 1;
        self.sum += value;
        (self.min, self.max) = (self.min.min(value), self.max.max(value));
        if is_latest {
            self.last = value;
        }
    }
}
