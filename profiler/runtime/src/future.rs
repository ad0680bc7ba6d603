//! The mark of an async block that is spawned.

use range_core::backend::{Call, Site, Task};
use std::pin::Pin;
use std::task::{Context, Poll};

/// A future that has a range for each poll, as one with `per_poll` does.
///
/// ```
/// use cargo_ranges_runtime::{Marked, mark};
/// let _task = Marked::new(mark!(site, 1, "::{{closure}}"), async { 7 });
/// ```
pub struct Marked<F> {
    future: F,
    site: Site,
    task: Task,
}

impl<F: Future> Marked<F> {
    /// The range that is open now becomes the future's parent.
    pub fn new(site: Site, future: F) -> Self {
        Self { future, site, task: site.task(Call::new()) }
    }
}

impl<F: Future> Future for Marked<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved, and `Marked` has no destructor that could move it.
        let (future, site, task) = unsafe {
            let Self { future, site, task } = self.get_unchecked_mut();
            (Pin::new_unchecked(future), site, task)
        };
        let range = site.begin(Call::new().poll_of(task));
        let result = future.poll(context);
        drop(range);
        if result.is_ready() {
            *task = Task::default();
        }
        result
    }
}
