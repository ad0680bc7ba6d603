//! The adapter itself, for iterators and futures.

use super::hook::{Hook, Polls};
use crate::id::RangeId;
#[cfg(feature = "std")]
use crate::metric::Metric;
use core::iter::FusedIterator;
use core::pin::Pin;
use core::task::{Context, Poll};
#[cfg(feature = "std")]
use core::{borrow::Borrow, ops::Deref};

/// The iterator, future or stream `T`, with a range or a metric around each step.
///
/// `H` depends on the method that made the adapter. After `in_nvtx_range` it is `&'static RangeId`,
/// or [`Polls`] if `T` is a future. After `with_metric(M)` it is `(M,)`.
///
/// The adapter keeps `size_hint`, `DoubleEndedIterator`, `ExactSizeIterator`, `FusedIterator` and
/// `Clone`. The filter matches its range by the module in which the id is declared.
///
/// ```
/// use range_core::{Adapter, NvtxIterator, RangeId, nvtx_ids};
///
/// nvtx_ids! {
///     /// Produces one row.
///     static ROW = "row";
/// }
///
/// let rows: Adapter<_, &'static RangeId> = (0..3).in_nvtx_range(&ROW);
/// assert_eq!(rows.len(), 3);
/// ```
#[derive(Clone, Debug)]
#[must_use = "iterators and futures do nothing unless consumed"]
pub struct Adapter<T, H> {
    pub(crate) inner: T,
    pub(crate) hook: H,
}

impl<T, H: Hook> Adapter<T, H> {
    /// Projects the pin to `inner`. This is written by hand, without pin-project-lite, because a
    /// build with ranges compiled out needs it too and has no such dependency.
    #[inline(always)]
    pub(crate) fn project(self: Pin<&mut Self>) -> (Pin<&mut T>, &mut H) {
        // SAFETY: `inner` is pinned with its adapter, which has no `Drop`, is `Unpin` only if
        // `inner` is, and moves nothing out of a pinned self.
        unsafe {
            let Self { inner, hook } = self.get_unchecked_mut();
            (Pin::new_unchecked(inner), hook)
        }
    }
}

#[doc(hidden)]
#[inline(always)]
pub fn around_polls<H: Hook, F: Future>(hook: H, inner: F) -> Adapter<F, H> {
    Adapter { inner, hook }
}

/// Ranges and metrics around each `next()`: the time spent waiting for an upstream iterator.
///
/// The last call, which gives `None`, counts like the others.
pub trait NvtxIterator: Iterator + Sized {
    /// Puts a push/pop range around each `next()` or `next_back()`.
    ///
    /// ```
    /// use range_core::{NvtxIterator, nvtx_ids};
    ///
    /// nvtx_ids! {
    ///     /// Waits for the next batch.
    ///     static WAIT = "wait for batch";
    /// }
    ///
    /// assert_eq!((1..4).in_nvtx_range(&WAIT).sum::<u8>(), 6);
    /// ```
    fn in_nvtx_range(self, id: &'static RangeId) -> Adapter<Self, &'static RangeId> {
        Adapter { inner: self, hook: id }
    }

    /// Times each `next()` or `next_back()`. It takes a `&Metric` or an `Arc<Metric>`.
    ///
    /// ```
    /// use range_core::{Metric, NvtxIterator};
    ///
    /// let waited = Metric::new();
    /// assert_eq!((1..4).with_metric(&waited).sum::<u8>(), 6);
    /// assert_eq!(waited.count(), 4);
    /// ```
    #[cfg(feature = "std")]
    fn with_metric<M: Deref<Target: Borrow<Metric>>>(self, metric: M) -> Adapter<Self, (M,)> {
        Adapter { inner: self, hook: (metric,) }
    }
}

impl<I: Iterator> NvtxIterator for I {}

/// Ranges and metrics around each poll: the time that a future keeps a thread busy.
pub trait NvtxFuture: Future + Sized {
    /// Puts a push/pop range around each poll, as `per_poll` does. A report counts all the polls of
    /// one future as one call.
    ///
    /// ```
    /// use range_core::{NvtxFuture, nvtx_ids};
    ///
    /// nvtx_ids! {
    ///     /// Copies a batch to the device.
    ///     static UPLOAD = "upload";
    /// }
    ///
    /// async fn run(upload: impl Future<Output = ()>) {
    ///     upload.in_nvtx_range(&UPLOAD).await;
    /// }
    /// ```
    fn in_nvtx_range(self, id: &'static RangeId) -> Adapter<Self, Polls> {
        around_polls(Polls(id.site().save(false)), self)
    }

    /// Times each poll. It takes a `&Metric` or an `Arc<Metric>`.
    ///
    /// ```
    /// use range_core::{Metric, NvtxFuture};
    /// use std::task::{Context, Waker};
    ///
    /// let busy = Metric::new();
    /// let future = std::pin::pin!(async {}.with_metric(&busy));
    /// assert!(future.poll(&mut Context::from_waker(Waker::noop())).is_ready());
    /// assert_eq!(busy.count(), 1);
    /// ```
    #[cfg(feature = "std")]
    fn with_metric<M: Deref<Target: Borrow<Metric>>>(self, metric: M) -> Adapter<Self, (M,)> {
        around_polls((metric,), self)
    }
}

impl<F: Future> NvtxFuture for F {}

impl<I: Iterator, H: Hook> Iterator for Adapter<I, H> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.hook.around(|| self.inner.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

impl<I: DoubleEndedIterator, H: Hook> DoubleEndedIterator for Adapter<I, H> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.hook.around(|| self.inner.next_back())
    }
}

impl<I: ExactSizeIterator, H: Hook> ExactSizeIterator for Adapter<I, H> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

impl<I: FusedIterator, H: Hook> FusedIterator for Adapter<I, H> {}

impl<F: Future, H: Hook> Future for Adapter<F, H> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let (future, hook) = self.project();
        let poll = hook.around(|| future.poll(context));
        if poll.is_ready() {
            hook.finish();
        }
        poll
    }
}
