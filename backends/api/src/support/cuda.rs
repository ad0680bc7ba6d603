//! Whether a CUDA graph is being captured. A wait for the device would ruin that.

use super::library::{self, Library};
use core::ffi::{CStr, c_int};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// The name that the driver's library goes by, and what the name of its file starts with.
pub const DRIVER: &CStr = c"libcuda.so.1";
pub const DRIVER_FILE: &str = "libcuda.so";

/// `(size_t) CU_STREAM_LEGACY`
const LEGACY_STREAM: usize = 1;
/// `CUDA_ERROR_STREAM_CAPTURE_IMPLICIT`
const CAPTURE_IMPLICIT: c_int = 906;

/// How many captures CUPTI has seen begin, and not end.
pub static CAPTURES: AtomicUsize = AtomicUsize::new(0);

/// Without CUPTI, this misses a capture on a non-blocking stream, which the driver tells nobody of.
pub fn is_capturing() -> bool {
    type IsCapturing = unsafe extern "C" fn(usize, &mut c_int) -> c_int;
    // SAFETY: the library is loaded already, and that is the function's type. It neither initialises
    // CUDA nor disturbs a capture.
    let ask_driver = || unsafe {
        let function =
            Library::open(DRIVER).ok()?.function::<IsCapturing>(c"cuStreamIsCapturing")?;
        Some(function(LEGACY_STREAM, &mut 0))
    };
    CAPTURES.load(Relaxed) > 0
        || library::is_loaded(DRIVER_FILE) && ask_driver() == Some(CAPTURE_IMPLICIT)
}
