//! What an [`Adapter`](crate::Adapter) does around each step: a range, a metric, or several.

use crate::engine::Saved;

#[doc(hidden)]
pub trait Hook {
    fn around<R>(&self, step: impl FnOnce() -> R) -> R;
}

impl Hook for () {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        step()
    }
}

impl<Inner: Hook, Outer: Hook> Hook for (Inner, Outer) {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        self.1.around(|| self.0.around(step))
    }
}

impl Hook for Saved {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        Saved::around(self, step)
    }
}

/// `per_poll`, on a future that has `nvtx_record!` in it.
pub struct RecordedPolls(pub Saved);

impl Hook for RecordedPolls {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        self.0.around_as_current(step)
    }
}
