//! Starts NVTX, once.

use super::backend::{NVTX, Nvtx};
use super::{api, extensions};
use crate::backends::library;
use crate::backends::variables::NVTX_TOOL;
use crate::support::os;
use core::fmt::Display;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};

const UNTRIED: u8 = 0;
const LOADING: u8 = 1;
const LOADED: u8 = 2;
const FAILED: u8 = 3;

static STATE: AtomicU8 = AtomicU8::new(UNTRIED);

pub fn is_loaded() -> bool {
    STATE.load(Acquire) == LOADED
}

/// Gives the backend, unless it is known to have no tool behind it.
pub fn load() -> Option<&'static Nvtx> {
    let is_announced = os::variable(NVTX_TOOL).is_some();
    // Only nvtx-sys can find a tool that is linked in.
    if !is_announced && !cfg!(feature = "nvtx") {
        return None;
    }
    let is_loaded = match STATE.compare_exchange(UNTRIED, LOADING, AcqRel, Acquire) {
        Ok(_) => {
            let is_loaded = start(is_announced);
            STATE.store(if is_loaded { LOADED } else { FAILED }, Release);
            is_loaded
        }
        Err(LOADING) => {
            os::warn(format_args!(
                "the profiler is slow to start, and misses the ranges of other threads until it has"
            ));
            false
        }
        Err(state) => state == LOADED,
    };
    is_loaded.then_some(&NVTX)
}

fn start(is_announced: bool) -> bool {
    if is_announced && library::is_linked_statically() {
        warn_of_no_tool("this program is linked statically; build it without `+crt-static`");
        return false;
    }
    #[cfg(not(feature = "nvtx"))]
    if let Err(reason) = super::dlopen::load_tool() {
        warn_of_no_tool(reason.to_str().unwrap_or("the library doesn't load"));
        return false;
    }
    // SAFETY: the argument has to be null.
    unsafe { api::initialize(core::ptr::null()) };
    extensions::load();
    true
}

fn warn_of_no_tool(reason: impl Display) {
    let variable = NVTX_TOOL.to_str().unwrap_or_default();
    os::warn(format_args!("the profiler in {variable} will see no ranges: {reason}"));
}
