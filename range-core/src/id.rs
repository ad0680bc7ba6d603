//! Documented ranges.

use crate::adapter::Hook;
use crate::engine::Site;
use crate::look::Look;
use core::fmt;

/// A documented range, declared by [`nvtx_ids!`](crate::nvtx_ids).
///
/// ```
/// use range_core::{NvtxIterator, RangeId, nvtx_ids};
///
/// nvtx_ids! {
///     /// Waits for the next batch.
///     static WAIT = "wait for batch";
/// }
///
/// fn drain(batches: impl Iterator, id: &'static RangeId) -> usize {
///     batches.in_nvtx_range(id).count()
/// }
/// assert_eq!(drain(0..3, &WAIT), 3);
/// ```
pub struct RangeId {
    look: Look,
    /// The adapters' site. A marked function has its own, so that the filter sees its module.
    site: Site,
}

#[doc(hidden)]
pub const fn new_id(module: &'static str, look: Look) -> RangeId {
    let site = Site::named(module, look);
    RangeId { look, site }
}

#[doc(hidden)]
impl Look {
    pub const fn of(id: &RangeId) -> Self {
        id.look
    }
}

impl Hook for &'static RangeId {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        self.site.around(step)
    }
}

impl fmt::Debug for RangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RangeId").field(&self.look).finish()
    }
}
