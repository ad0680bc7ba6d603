//! What only NVTX has. With neither the `nvtx` nor the `nvtx-dlopen` feature, these do nothing.

#[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
use crate::{backends::nvtx, engine};
use core::ffi::c_void;
use core::fmt::Display;

/// Sends ranges to NVTX from now on, although no tool announced itself.
///
/// Nsight sets `NVTX_INJECTION64_PATH`, and needs no such call. This is for a tool that is linked
/// in, that is named in that variable after the first range has run, or that is in an Android
/// package. NVTX looks for its tool only once, so set the variable first. Only the `nvtx` feature
/// finds a tool without the variable.
///
/// ```
/// range_core::nvtx::attach();
/// ```
pub fn attach() {
    #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
    engine::install_for_ever(nvtx::load);
}

/// Names a CUDA stream, given its `CUstream` or `cudaStream_t`. Null is the default stream.
///
/// The name is formatted only if a tool is attached. The pointer goes to that tool as it is.
///
/// ```
/// let stream = std::ptr::null_mut(); // with cudarc, `stream.cu_stream().cast()`
/// range_core::nvtx::name_cuda_stream(stream, "uploads");
/// ```
#[inline]
pub fn name_cuda_stream(raw: *mut c_void, name: impl Display) {
    #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
    engine::with_tools(|| nvtx::name_cuda_stream(raw, &name));
    _ = (raw, name);
}

/// Names the CUDA device that has this ordinal. The name is formatted only if a tool is attached.
///
/// ```
/// range_core::nvtx::name_cuda_device(0, format_args!("rank {}", 2));
/// ```
#[inline]
pub fn name_cuda_device(ordinal: usize, name: impl Display) {
    #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
    engine::with_tools(|| nvtx::name_cuda_device(ordinal, &name));
    _ = (ordinal, name);
}
