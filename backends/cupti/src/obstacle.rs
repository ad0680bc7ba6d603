//! Why CUPTI may not be attached.

use crate::driver::is_loaded;
use range_sys::cuda::NoGpuTime;
use std::env;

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
    pub fn find(self) -> Option<NoGpuTime> {
        (self == Self::Yield && is_loaded("libtorch_python.so")).then_some(NoGpuTime::PyTorch)
    }
}

/// The tool that has started this process, by the variables that it sets. Such a tool takes CUPTI
/// only once CUDA starts, which may be after we could.
pub fn announced_tool() -> Option<NoGpuTime> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if ["NSYS_PROFILING_SESSION_ID", "NV_COMPUTE_PROFILER_PERFWORKS_DIR"].into_iter().any(is_set) {
        return Some(NoGpuTime::Nsight);
    }
    is_set("CUDA_INJECTION64_PATH").then_some(NoGpuTime::OtherClient)
}
