//! The commonest case under Nsight, a warm push/pop range that only NVTX hears, in half the
//! instructions that the way through the backends takes.

use super::Prepared;
use crate::engine::Busy;
use crate::engine::backend::Label;
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};
use nvtx_sys::ffi;

/// A site's prepared label, or null.
pub struct Shortcut(AtomicPtr<Prepared>);

impl Shortcut {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// It writes only once, so that threads in one site don't contend.
    #[inline]
    pub fn learn(&self, label: &'static Label) {
        if self.0.load(Ordering::Relaxed).is_null()
            && let Some(prepared) = label.nvtx.get()
        {
            self.0.store(ptr::from_ref(prepared).cast_mut(), Ordering::Release);
        }
    }

    /// Says whether it did.
    #[inline(always)]
    pub fn push(&self) -> bool {
        // SAFETY: the domain is null or NVTX's own, and the attributes live for ever.
        self.take(|prepared| unsafe {
            ffi::nvtxDomainRangePushEx(prepared.domain, &prepared.attributes)
        })
    }

    /// Says whether it did.
    #[inline(always)]
    pub fn pop(&self) -> bool {
        // SAFETY: the domain is null or NVTX's own.
        self.take(|prepared| unsafe { ffi::nvtxDomainRangePop(prepared.domain) })
    }

    #[inline(always)]
    fn take(&self, call: impl FnOnce(&Prepared) -> i32) -> bool {
        // SAFETY: the pointer is null, or came from a `&'static`.
        let prepared = unsafe { self.0.load(Ordering::Acquire).as_ref() };
        prepared.and_then(|prepared| Busy::enter().map(|_busy| call(prepared))).is_some()
    }
}
