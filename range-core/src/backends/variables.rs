//! The environment variables in which profilers announce themselves.

use core::ffi::CStr;

/// Holds the path of an NVTX tool's library.
pub const NVTX_TOOL: &CStr = match usize::BITS {
    32 => c"NVTX_INJECTION32_PATH",
    _ => c"NVTX_INJECTION64_PATH",
};
