//! What range-core's option `sync` and the CUPTI backend both know of CUDA.
//!
//! ```
//! assert!(!range_sys::library::is_loaded(range_sys::cuda::DRIVER_FILE));
//! ```

use core::ffi::CStr;
use core::sync::atomic::AtomicUsize;

/// The name by which the driver's library is opened.
pub const DRIVER: &CStr = c"libcuda.so.1";

/// What the name of the driver's file starts with.
pub const DRIVER_FILE: &str = "libcuda.so";

/// How many captures of a CUDA graph CUPTI has seen begin, and not end. A wait for the device would ruin one.
pub static CAPTURES: AtomicUsize = AtomicUsize::new(0);
