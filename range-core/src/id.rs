//! Documented ranges.

use crate::engine::{Site, SiteRef};
use crate::hook::Hook;
use crate::metadata::Metadata;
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
    metadata: Metadata,
    /// The adapters' site. A marked function has its own, so that the filter sees its module.
    site: SiteRef,
}

#[doc(hidden)]
pub const fn new_id(metadata: Metadata, site: &'static Site) -> RangeId {
    RangeId { metadata, site: SiteRef::new(site) }
}

#[doc(hidden)]
pub const fn metadata_of(id: &RangeId) -> Metadata {
    id.metadata
}

impl Hook for &'static RangeId {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        self.site.get().around(step)
    }
}

impl fmt::Debug for RangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, domain) = (self.metadata.name(), self.metadata.domain());
        f.debug_struct("RangeId")
            .field("name", &name)
            .field("domain", &domain)
            .finish_non_exhaustive()
    }
}
