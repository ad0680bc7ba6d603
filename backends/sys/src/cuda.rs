//! What the CUPTI backend shares with range-core's option `sync`, and with the profiler.
//!
//! ```
//! assert!(!range_sys::library::is_loaded(range_sys::cuda::DRIVER_FILE));
//! ```

use core::ffi::CStr;
use core::fmt::{self, Display};
use core::sync::atomic::AtomicUsize;

/// The name by which the driver's library is opened.
pub const DRIVER: &CStr = c"libcuda.so.1";

/// The prefix of the driver's file name, for [`is_loaded`](crate::library::is_loaded).
pub const DRIVER_FILE: &str = "libcuda.so";

/// The number of CUDA graph captures in progress, as far as CUPTI has seen. Waiting for the device
/// during a capture would invalidate the capture.
pub static CAPTURES: AtomicUsize = AtomicUsize::new(0);

/// A reason that GPU time is missing. It displays as a clause.
///
/// ```
/// assert_eq!(range_sys::cuda::NoGpuTime::Nsight.to_string(), "Nsight has CUPTI");
/// ```
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum NoGpuTime {
    /// No CUPTI library that suits the driver would load.
    NotFound,
    /// Nsight started the process, and needs CUPTI for itself.
    Nsight,
    /// PyTorch is loaded, and its profiler may need CUPTI at any time.
    PyTorch,
    /// Another profiler is using CUPTI.
    OtherClient,
    /// CUPTI was loaded before a `fork`.
    Forked,
    /// CUPTI was attached after CUDA had started, so the first launches may be missing, or the
    /// process had begun to exit before it could be.
    Late,
    /// CUPTI gave this error code.
    Error(u32),
}

impl Display for NoGpuTime {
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

impl NoGpuTime {
    const PLAIN: [Self; 6] =
        [Self::NotFound, Self::Nsight, Self::PyTorch, Self::OtherClient, Self::Forked, Self::Late];

    /// The reason as a number of at most 33 bits.
    ///
    /// ```
    /// use range_sys::cuda::NoGpuTime;
    /// assert_eq!(NoGpuTime::from_number(NoGpuTime::Error(7).to_number()), NoGpuTime::Error(7));
    /// ```
    #[must_use]
    pub fn to_number(self) -> u64 {
        match self {
            Self::Error(code) => 1 << 32 | u64::from(code),
            _ => Self::PLAIN.iter().take_while(|&&plain| plain != self).count() as u64,
        }
    }

    /// The reverse of [`to_number`](Self::to_number).
    #[must_use]
    pub fn from_number(number: u64) -> Self {
        let plain = usize::try_from(number).ok().and_then(|at| Self::PLAIN.get(at));
        plain.copied().unwrap_or(Self::Error(number as u32))
    }
}
