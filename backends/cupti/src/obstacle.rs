//! Why CUPTI may not be attached.

use crate::driver::is_loaded;
use std::env;

/// A reason that CUPTI could not be attached. The [crate documentation](crate) has an example.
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
    /// The process had begun to exit before CUPTI could be attached.
    Late,
    /// CUPTI gave this `CUptiResult`.
    Error(u32),
}

/// What to do about another profiler that has not taken CUPTI yet, but might later.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OtherProfilers {
    /// Leave CUPTI to it.
    Yield,
    /// Take CUPTI.
    Ignore,
}

impl OtherProfilers {
    /// The profiler that CUPTI has to be left to, if there is one.
    ///
    /// ```
    /// assert_eq!(range_backend_cupti::OtherProfilers::Yield.find(), None);
    /// ```
    #[must_use]
    pub fn find(self) -> Option<Obstacle> {
        (self == Self::Yield && is_loaded("libtorch_python.so")).then_some(Obstacle::PyTorch)
    }
}

/// The tool that has started this process, by the variables that it sets. Such a tool takes CUPTI
/// only once CUDA starts, which may be after we could.
pub fn announced_tool() -> Option<Obstacle> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if ["NSYS_PROFILING_SESSION_ID", "NV_COMPUTE_PROFILER_PERFWORKS_DIR"].into_iter().any(is_set) {
        return Some(Obstacle::Nsight);
    }
    is_set("CUDA_INJECTION64_PATH").then_some(Obstacle::OtherClient)
}
