//! Why there may be no GPU time.

use crate::driver::is_loaded;
use std::{env, fmt};

/// A reason that GPU time is missing. It displays as a clause.
///
/// ```
/// assert!(range_backend_cupti::Obstacle::Nsight.to_string().contains("Nsight"));
/// ```
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Obstacle {
    /// No CUPTI that suits the driver would load.
    NotFound,
    /// Nsight Systems or Nsight Compute has started the process.
    Nsight,
    /// PyTorch is loaded. Its profiler may start at any time, and then needs CUPTI for itself.
    PyTorch,
    /// A process can have one client of CUPTI, and this one has another.
    OtherClient,
    /// CUPTI was loaded before a `fork`, which its threads didn't survive.
    Forked,
    /// The program had a context before CUPTI was attached, so the first launches may have been missed.
    Late,
    /// CUPTI gave this `CUptiResult`.
    Error(u32),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "CUPTI was not found; install pip's nvidia-cuda-cupti (-cu12 for CUDA 12), or put its path in NVTX_RANGE_CUPTI",
            Self::Nsight => "Nsight has CUPTI",
            Self::PyTorch => "CUPTI is left to PyTorch's profiler; if that isn't used, set NVTX_RANGE_GPU=on",
            Self::OtherClient => "another profiler has CUPTI",
            Self::Forked => "CUPTI was loaded before this process was forked",
            Self::Late => "CUDA started before CUPTI did; NVTX_RANGE_GPU=on starts that first",
            Self::Error(code) => return write!(f, "CUPTI gave the error {code}"),
        })
    }
}

/// What to do about a profiler that has not taken CUPTI yet, and only might.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rivals {
    /// Leave CUPTI to it.
    Yield,
    /// Take CUPTI.
    Ignore,
}

impl Rivals {
    /// The profiler that CUPTI has to be left to.
    ///
    /// ```
    /// assert_eq!(range_backend_cupti::Rivals::Yield.find(), None);
    /// ```
    #[must_use]
    pub fn find(self) -> Option<Obstacle> {
        (self == Self::Yield && is_loaded("libtorch_python.so")).then_some(Obstacle::PyTorch)
    }
}

/// A tool that has started the process takes CUPTI only once CUDA starts, which may be after we could.
pub fn announced_tool() -> Option<Obstacle> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if ["NSYS_PROFILING_SESSION_ID", "NV_COMPUTE_PROFILER_PERFWORKS_DIR"].into_iter().any(is_set) {
        return Some(Obstacle::Nsight);
    }
    is_set("CUDA_INJECTION64_PATH").then_some(Obstacle::OtherClient)
}
