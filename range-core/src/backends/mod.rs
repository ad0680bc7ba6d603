//! The backends that install themselves, when a profiler announces itself in the environment.

#[cfg(any(feature = "nvtx", feature = "nvtx-dlopen", feature = "roctx"))]
mod joined;
#[cfg(any(feature = "nvtx", feature = "nvtx-dlopen", feature = "roctx"))]
mod library;
#[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
pub mod nvtx;
#[cfg(feature = "roctx")]
pub mod roctx;
mod variables;

use crate::backend_trait::Backend;
use crate::support::os;

/// Takes backends of any type, as a closure can't.
#[cfg_attr(
    not(any(feature = "nvtx", feature = "nvtx-dlopen", feature = "roctx")),
    allow(dead_code)
)]
pub trait Installer {
    fn install(&self, backend: &'static impl Backend);
}

/// Loads each tool that has announced itself, and hands over its backend.
pub fn announced(_installer: &impl Installer) {
    if os::variable(variables::NVTX_TOOL).is_some() {
        #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
        nvtx::load().into_iter().for_each(|nvtx| _installer.install(nvtx));
        #[cfg(not(any(feature = "nvtx", feature = "nvtx-dlopen")))]
        os::warn(format_args!(
            "a profiler is attached, but it will see no ranges: \
             build with range-core's `nvtx-dlopen` or `nvtx` feature"
        ));
    }
    if variables::announced_rocprof().is_some() {
        #[cfg(feature = "roctx")]
        roctx::load().into_iter().for_each(|roctx| _installer.install(roctx));
        #[cfg(not(feature = "roctx"))]
        os::warn(format_args!(
            "rocprof is attached, but it will see no ranges: build with range-core's `roctx` feature"
        ));
    }
}
