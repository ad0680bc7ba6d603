//! The warning for an entry of `NVTX_RANGE_FILTER` that matched nothing, which is likely a typo.

use super::{known, registry};
use crate::filter;
use crate::support::os;
use crate::support::reentrancy::ReentrancyGuard;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

/// Call it when a backend listens, because with none, no site is compared with the filter.
pub fn warn_at_exit() {
    static IS_ARRANGED: AtomicBool = AtomicBool::new(false);
    if !IS_ARRANGED.swap(true, Relaxed)
        && registry::with(|registry| registry.filter_to_check.is_some())
    {
        os::at_exit(warn);
    }
}

extern "C" fn warn() {
    let _guard = ReentrancyGuard::enter();
    let text = registry::with(|registry| registry.filter_to_check).unwrap_or("");
    for entry in filter::unmatched(text, known::any) {
        os::warn(format_args!("{entry:?} in NVTX_RANGE_FILTER matched no range that ran"));
    }
}
