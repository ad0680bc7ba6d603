//! Detects a CUDA context that was created before the attach, and so may have had launches that
//! CUPTI missed.
//!
//! The driver can list only primary contexts. But CUPTI reports the creation of every context after
//! the attach, so a context that CUPTI has not reported must be older.

use range_sys::map::{Map, hash_number};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The contexts that were created after the attach.
static NEW_CONTEXTS: Map<usize> = Map::new();
static HAS_FOUND_OLD: AtomicBool = AtomicBool::new(false);

pub fn add_new(context: usize) {
    NEW_CONTEXTS.find_or_add(hash_number(context), |known| *known == context, || context);
}

/// Whether `context` was created before the attach, and is the first such context to be seen. This
/// returns `true` at most once.
pub fn is_first_old(context: usize) -> bool {
    let is_old = || NEW_CONTEXTS.find(hash_number(context), |known| *known == context).is_none();
    context != 0 && !HAS_FOUND_OLD.load(Relaxed) && is_old() && !HAS_FOUND_OLD.swap(true, Relaxed)
}
