//! Notices a context that is older than the attach, and so may have had launches that CUPTI missed.
//!
//! The driver lists only primary contexts. CUPTI announces each new context of any kind, so one that it
//! has not announced is old.

use range_sys::map::{Map, hash_number};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static NEW: Map<usize> = Map::new();
static HAS_FOUND_OLD: AtomicBool = AtomicBool::new(false);

pub fn add_new(context: usize) {
    NEW.find_or_add(hash_number(context), |known| *known == context, || context);
}

/// Whether this context, which a call uses, is the first old one to be seen.
pub fn is_first_old(context: usize) -> bool {
    let is_old = || NEW.find(hash_number(context), |known| *known == context).is_none();
    context != 0 && !HAS_FOUND_OLD.load(Relaxed) && is_old() && !HAS_FOUND_OLD.swap(true, Relaxed)
}
