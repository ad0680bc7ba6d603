//! The environment variables in which profilers announce themselves.

use crate::support::os;
use core::ffi::CStr;

/// Holds the path of an NVTX tool's library.
pub const NVTX_TOOL: &CStr = match usize::BITS {
    32 => c"NVTX_INJECTION32_PATH",
    _ => c"NVTX_INJECTION64_PATH",
};

/// AMD's two profilers, each of which listens to a ROCTx library of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Rocprof {
    /// `rocprofv3 --marker-trace`
    Sdk,
    /// `rocprof --roctx-trace`
    Legacy,
}

pub fn announced_rocprof() -> Option<Rocprof> {
    let is_off = |text: &str| {
        ["", "0", "false", "no", "off"].iter().any(|off| text.trim().eq_ignore_ascii_case(off))
    };
    let has_roctx =
        |text: &str| text.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"roctx"));
    if os::variable(c"ROCPROF_MARKER_API_TRACE").is_some_and(|text| !is_off(&text)) {
        return Some(Rocprof::Sdk);
    }
    os::variable(c"ROCTRACER_DOMAIN").filter(|text| has_roctx(text)).map(|_| Rocprof::Legacy)
}
