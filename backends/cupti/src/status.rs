//! Whether CUPTI still works.

use crate::abi::{SUCCESS, Status};
use crate::attaching::IS_FORKED;
use crate::listener::Listener;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Set after a fatal error. CUPTI has then finalised itself, and any call would start it again.
pub static IS_FINALIZED: AtomicBool = AtomicBool::new(false);

/// Whether CUPTI may be called. It may not after a fatal error, nor in a forked child, because
/// CUPTI's threads don't survive a `fork`.
pub fn is_usable() -> bool {
    !IS_FORKED.load(Relaxed) && !IS_FINALIZED.load(Relaxed)
}

/// Reports `status` to the listener `L` if it is an error.
pub fn report<L: Listener>(status: Status) {
    if status != SUCCESS {
        L::failed(status);
    }
}
