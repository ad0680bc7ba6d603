//! The environment variables in which profilers announce themselves.
//!
//! The variables are read here, and not in the backends, so that a build which lacks the backend
//! for a profiler can warn about that.

use crate::{flag, os};
use core::ffi::CStr;

/// The variable that holds the path of an NVTX tool's library.
pub const NVTX_TOOL: &CStr = match usize::BITS {
    32 => c"NVTX_INJECTION32_PATH",
    _ => c"NVTX_INJECTION64_PATH",
};

/// One of AMD's profilers.
#[derive(Clone, Copy, PartialEq)]
pub enum Rocprof {
    /// `rocprof --roctx-trace`
    V1,
    /// `rocprofv2 --roctx-trace`
    V2,
    /// `rocprofv3 --marker-trace`
    V3,
    /// `rocprofv3 --kernel-rename`, which names each kernel after the range that launched it.
    V3KernelRename,
    /// `rocprof-sys-run` and `rocprof-sys-sample`
    Systems,
}

impl Rocprof {
    /// The profiler that this process runs under, if any.
    pub fn announced() -> Option<Self> {
        let has_roctx = |domains: &str| {
            domains.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"roctx"))
        };
        if flag::is_set(c"ROCPROF_KERNEL_RENAME") {
            Some(Self::V3KernelRename)
        } else if flag::is_set(c"ROCPROF_MARKER_API_TRACE") {
            Some(Self::V3)
        } else if flag::is_set(c"ROCPROFILER_ROCTX_TRACE") {
            Some(Self::V2)
        } else if os::variable(c"ROCTRACER_DOMAIN").is_some_and(|domains| has_roctx(&domains)) {
            Some(Self::V1)
        } else {
            os::variable(c"ROCPROFSYS_SCRIPT_PATH").map(|_| Self::Systems)
        }
    }
}

/// Whether the process runs under an NVTX tool or one of AMD's profilers.
///
/// ```
/// assert!(!range_sys::profilers::is_any_announced());
/// ```
#[must_use]
pub fn is_any_announced() -> bool {
    os::variable(NVTX_TOOL).is_some() || Rocprof::announced().is_some()
}
