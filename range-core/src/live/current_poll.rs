//! The range of the poll in progress, for `nvtx_record!` under `per_poll`.
//!
//! That range belongs to the future's wrapper, so the code inside finds it through the thread.

use super::record::Target;
use super::saved::Saved;
use crate::form::PushPop;
use core::cell::Cell;
use core::mem::transmute;

std::thread_local! {
    static CURRENT: Cell<Option<Target<'static>>> = const { Cell::new(None) };
}

struct Restore(Option<Target<'static>>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

impl Saved {
    /// [`around`](Self::around), for a future that records.
    #[inline(always)]
    pub fn around_as_current<R>(&self, poll: impl FnOnce() -> R) -> R {
        let range = self.open::<PushPop>();
        let target = range.as_ref().map(|range| range.target());
        // SAFETY: `_restore` removes it before the range ends, and it is only lent to a closure.
        let target = unsafe { transmute::<Option<Target<'_>>, Option<Target<'static>>>(target) };
        let _restore = Restore(CURRENT.replace(target));
        poll()
    }
}

#[inline(always)]
pub fn with_current_poll(then: impl FnOnce(Target<'_>)) {
    if let Some(target) = CURRENT.get() {
        then(target);
    }
}
