//! Documented ranges.

use crate::adapter::hook::Hook;
use crate::engine::{Callsite, CallsiteRef};
use crate::marked::declaration::Declaration;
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
    declaration: Declaration,
    /// The adapters' site. A marked function has its own, so that the filter sees its module.
    site: CallsiteRef,
}

#[doc(hidden)]
pub const fn new_id(declaration: Declaration, site: &'static Callsite) -> RangeId {
    RangeId { declaration, site: CallsiteRef::new(site) }
}

#[doc(hidden)]
pub const fn declaration_of(id: &RangeId) -> Declaration {
    id.declaration
}

impl RangeId {
    #[inline(always)]
    pub(crate) fn site(&'static self) -> &'static Callsite {
        self.site.get()
    }
}

impl Hook for &'static RangeId {
    #[inline(always)]
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R {
        self.site().around(step)
    }
}

impl fmt::Debug for RangeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let metadata = &self.declaration.metadata;
        f.debug_struct("RangeId")
            .field("name", &metadata.name())
            .field("domain", &metadata.domain())
            .finish_non_exhaustive()
    }
}
