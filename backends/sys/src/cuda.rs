//! The CUDA names and state that range-core's option `sync` shares with the CUPTI backend.
//!
//! ```
//! assert!(!range_sys::library::is_loaded(range_sys::cuda::DRIVER_FILE));
//! ```

use core::ffi::CStr;
use core::sync::atomic::AtomicUsize;

/// The name by which the driver's library is opened.
pub const DRIVER: &CStr = c"libcuda.so.1";

/// The prefix of the driver's file name, for [`is_loaded`](crate::library::is_loaded).
pub const DRIVER_FILE: &str = "libcuda.so";

/// The number of CUDA graph captures in progress, as far as CUPTI has seen. Waiting for the device
/// during a capture would invalidate the capture.
pub static CAPTURES: AtomicUsize = AtomicUsize::new(0);
