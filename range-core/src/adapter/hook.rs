//! What an [`Adapter`](crate::Adapter) does around each step: a range, a metric, or several.

use crate::engine::Saved;
use core::fmt;

#[doc(hidden)]
pub trait Hook {
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R;

    /// Called when the wrapped future has completed.
    #[inline(always)]
    fn finish(&mut self) {}
}

impl Hook for () {
    #[inline(always)]
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R {
        step()
    }
}

impl<Inner: Hook, Outer: Hook> Hook for (Inner, Outer) {
    #[inline(always)]
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R {
        self.1.around(|| self.0.around(step))
    }

    #[inline(always)]
    fn finish(&mut self) {
        self.0.finish();
        self.1.finish();
    }
}

/// The range that an [`Adapter`](crate::Adapter) puts around each poll of a future, as returned by
/// [`in_nvtx_range`](crate::NvtxFuture::in_nvtx_range).
///
/// ```
/// use range_core::{Adapter, NvtxFuture, Polls, nvtx_ids};
///
/// nvtx_ids! {
///     /// Waits for a reply.
///     static REPLY = "reply";
/// }
///
/// let _reply: Adapter<_, Polls> = std::future::ready(7).in_nvtx_range(&REPLY);
/// ```
pub struct Polls(#[doc(hidden)] pub Saved);

impl Hook for Polls {
    #[inline(always)]
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R {
        self.0.around(step)
    }

    #[inline(always)]
    fn finish(&mut self) {
        self.0.finish();
    }
}

/// The clone of a future counts as a separate call.
impl Clone for Polls {
    fn clone(&self) -> Self {
        Self(self.0.fresh())
    }
}

impl fmt::Debug for Polls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Polls").finish_non_exhaustive()
    }
}

/// The hook of `per_poll` for a future that contains `nvtx_record!`.
pub struct RecordedPolls(pub Saved);

impl Hook for RecordedPolls {
    #[inline(always)]
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R {
        self.0.around_as_current(step)
    }

    #[inline(always)]
    fn finish(&mut self) {
        self.0.finish();
    }
}
