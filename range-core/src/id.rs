//! [`RangeId`]: a range that is declared and documented once, and can be used in many places.

use crate::adapter::hook::Hook;
use crate::engine::Callsite;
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
    /// The site that `in_nvtx_range` uses. A function that is marked with `id =` has its own site
    /// instead, so that the filter sees the function's module.
    site: SitePointer,
}

/// A `&'static Callsite`, stored as a raw pointer so that a constant can refer to a [`RangeId`].
///
/// Rust 1.88 rejects a constant whose references lead to a static with atomics in it, such as a
/// `Callsite`. That check doesn't follow raw pointers.
struct SitePointer(*const Callsite);

// SAFETY: the pointer is a shared reference to a `Callsite`, which is `Sync`.
unsafe impl Send for SitePointer {}
// SAFETY: the pointer is a shared reference to a `Callsite`, which is `Sync`.
unsafe impl Sync for SitePointer {}

#[doc(hidden)]
pub const fn new_id(declaration: Declaration, site: &'static Callsite) -> RangeId {
    RangeId { declaration, site: SitePointer(site) }
}

#[doc(hidden)]
pub const fn declaration_of(id: &RangeId) -> Declaration {
    id.declaration
}

impl RangeId {
    #[inline(always)]
    pub(crate) fn site(&'static self) -> &'static Callsite {
        // SAFETY: `new_id` made the pointer from a `&'static Callsite`.
        unsafe { &*self.site.0 }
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
