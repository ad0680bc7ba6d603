//! Functions that are specific to NVTX. They do nothing unless the `nvtx` or the `nvtx-dlopen`
//! feature is on.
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
//! A category's number is a hash of its name, so it won't collide with the small numbers that other
//! code picks.
//!
//! While one thread loads a tool, other threads wait for it. After five seconds they print a
//! warning, and go on without the tool until it is ready.
//!
//! Nsight Systems records a forked child only with `--trace-fork-before-exec=true`. Ranges that were
//! open at the `fork` belong to the parent, and end only there.

use core::ffi::c_void;
use core::fmt::Display;
#[cfg(feature = "nvtx-dlopen")]
use {crate::engine, range_backend_nvtx::Nvtx};

/// Sends ranges to NVTX from now on, even if no tool has announced itself in the environment.
///
/// Nsight sets `NVTX_INJECTION64_PATH`, so it doesn't need this call. Use it for a tool that is
/// linked in, that is named in that variable only after the first range has run, or that is in an
/// Android package. NVTX looks for its tool only once, so set the variable before this call. Only
/// the `nvtx` feature finds a tool without the variable.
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
/// A tool may dereference any other pointer, so this safe function prints a warning for it instead
/// of naming it. Name such a stream with [`name_cuda_stream_unchecked`]. The name is formatted only
/// if a tool is attached.
///
/// ```
/// range_core::nvtx::name_cuda_stream(std::ptr::null_mut(), "default");
/// ```
#[inline]
pub fn name_cuda_stream(raw: *mut c_void, name: impl Display) {
    const CU_STREAM_PER_THREAD: usize = 2;
    if raw.addr() <= CU_STREAM_PER_THREAD {
        // SAFETY: the handles 0, 1 and 2 are the three default streams, which always exist.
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
/// `raw` is passed to the tool unchecked. It has to be a stream that exists, or a default stream.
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
