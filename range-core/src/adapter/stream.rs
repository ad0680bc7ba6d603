//! Ranges and metrics around each poll of a stream.

use super::hook::Hook;
use super::steps::Adapter;
use crate::id::RangeId;
#[cfg(feature = "std")]
use crate::metric::Metric;
use core::pin::Pin;
use core::task::{Context, Poll};
#[cfg(feature = "std")]
use core::{borrow::Borrow, ops::Deref};
use futures_core::{FusedStream, Stream};

/// Ranges and metrics around each `poll_next`: the time that a stream keeps a thread busy.
pub trait NvtxStream: Stream + Sized {
    /// Puts a push/pop range around each poll.
    ///
    /// ```
    /// use futures_core::Stream;
    /// use range_core::{NvtxStream, nvtx_ids};
    ///
    /// nvtx_ids! {
    ///     /// Decodes the next frame.
    ///     static DECODE = "decode";
    /// }
    ///
    /// fn marked(frames: impl Stream<Item = u8>) -> impl Stream<Item = u8> {
    ///     frames.in_nvtx_range(&DECODE)
    /// }
    /// ```
    fn in_nvtx_range(self, id: &'static RangeId) -> Adapter<Self, &'static RangeId> {
        Adapter { inner: self, hook: id }
    }

    /// Times each poll. It takes a `&Metric` or an `Arc<Metric>`.
    ///
    /// ```
    /// use futures_core::Stream;
    /// use range_core::{Metric, NvtxStream};
    ///
    /// static DECODING: Metric = Metric::new();
    ///
    /// fn timed(frames: impl Stream<Item = u8>) -> impl Stream<Item = u8> {
    ///     frames.with_metric(&DECODING)
    /// }
    /// ```
    #[cfg(feature = "std")]
    fn with_metric<M: Deref<Target: Borrow<Metric>>>(self, metric: M) -> Adapter<Self, (M,)> {
        Adapter { inner: self, hook: (metric,) }
    }
}

impl<S: Stream> NvtxStream for S {}

impl<S: Stream, H: Hook> Stream for Adapter<S, H> {
    type Item = S::Item;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<S::Item>> {
        let (stream, hook) = self.project();
        hook.around(|| stream.poll_next(context))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

impl<S: FusedStream, H: Hook> FusedStream for Adapter<S, H> {
    fn is_terminated(&self) -> bool {
        self.inner.is_terminated()
    }
}
