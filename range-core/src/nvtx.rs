//! What only NVTX has. With neither the `nvtx` nor the `nvtx-dlopen` feature, these do nothing.
//!
//! # What an NVTX tool gets
//!
//! | | With NVTX's extensions, as in Nsight Systems 2026.1 | Without, as in 2022.4 |
//! |---|---|---|
//! | Fields | Extended payloads. A `payload =` beside them is the field `payload`, and a list also has `NAME.len`. | Text after the name |
//! | Values recorded on a push/pop range that began with no fields or payload | They go with its pop. | A mark with the range's name |
//! | Other recorded values | A mark with the range's name | The same, as text |
//! | Counters | Counters, up to 10,000 names for each site | Marks with a payload |
//!
//! `nsys export -t sqlite --include-json true` puts fields in `NVTX_EVENTS.jsonText`, and counters in
//! `GENERIC_EVENTS`.
//!
//! A category's number is a hash of its name, so it won't meet the small numbers that other code picks.
//! Other threads wait for a tool that is loading. After five seconds they go on without it until it is
//! ready, and warn.
//!
//! Nsight Systems records a forked child only with `--trace-fork-before-exec=true`. Ranges that were
//! open at the `fork` belong to the parent, and end only there.

use core::ffi::c_void;
use core::fmt::Display;
#[cfg(feature = "nvtx-dlopen")]
use {crate::engine, range_backend_nvtx::Nvtx};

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
    #[cfg(feature = "nvtx-dlopen")]
    engine::with_profilers(engine::install_nvtx);
}

/// Names one of CUDA's default streams: null, `CU_STREAM_LEGACY` or `CU_STREAM_PER_THREAD`.
///
/// A tool may follow any other pointer, so that gets a warning and no name. Name such a stream
/// with [`name_cuda_stream_unchecked`]. The name is formatted only if a tool is attached.
///
/// ```
/// range_core::nvtx::name_cuda_stream(std::ptr::null_mut(), "default");
/// ```
#[inline]
pub fn name_cuda_stream(raw: *mut c_void, name: impl Display) {
    const CU_STREAM_PER_THREAD: usize = 2;
    if raw.addr() <= CU_STREAM_PER_THREAD {
        // SAFETY: the three default streams are the numbers up to that one, and always exist.
        unsafe { name_cuda_stream_unchecked(core::ptr::without_provenance_mut(raw.addr()), name) };
    } else {
        #[cfg(feature = "nvtx-dlopen")]
        with_tool(|_| {
            range_sys::os::warn(format_args!(
                "the stream at {raw:p} gets no name: for one that you created, call `name_cuda_stream_unchecked`"
            ));
        });
    }
}

/// Names a CUDA stream, given its `CUstream` or `cudaStream_t`.
///
/// ```
/// let stream = std::ptr::null_mut(); // with cudarc, `stream.cu_stream().cast()`
/// // SAFETY: the stream has not been destroyed.
/// unsafe { range_core::nvtx::name_cuda_stream_unchecked(stream, "uploads") };
/// ```
///
/// # Safety
///
/// The pointer goes to the tool as it is. It has to be a stream that exists, or a default one.
#[inline]
pub unsafe fn name_cuda_stream_unchecked(raw: *mut c_void, name: impl Display) {
    // SAFETY: as the caller promised.
    #[cfg(feature = "nvtx-dlopen")]
    with_tool(|nvtx| unsafe { nvtx.name_cuda_stream(raw, &name) });
    _ = (raw, name);
}

/// Names the CUDA device that has this ordinal. The name is formatted only if a tool is attached.
///
/// ```
/// range_core::nvtx::name_cuda_device(0, format_args!("rank {}", 2));
/// ```
#[inline]
pub fn name_cuda_device(ordinal: usize, name: impl Display) {
    #[cfg(feature = "nvtx-dlopen")]
    with_tool(|nvtx| nvtx.name_cuda_device(ordinal, &name));
    _ = (ordinal, name);
}

#[cfg(feature = "nvtx-dlopen")]
fn with_tool(work: impl FnOnce(&Nvtx)) {
    engine::with_profilers(|| range_backend_nvtx::loaded().map(work));
}
