//! Whether CUPTI still works.

use crate::abi::{SUCCESS, Status};
use crate::attaching::IS_FORKED;
use crate::listener::Listener;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// After a fatal error CUPTI has finalised itself, and a call would start it again.
pub static IS_FINALIZED: AtomicBool = AtomicBool::new(false);

/// Whether CUPTI may be called. Its threads don't survive a `fork`.
pub fn is_usable() -> bool {
    !IS_FORKED.load(Relaxed) && !IS_FINALIZED.load(Relaxed)
}

/// Tells `L` if a call has failed.
pub fn report<L: Listener>(status: Status) {
    if status != SUCCESS {
        L::failed(status);
    }
}
