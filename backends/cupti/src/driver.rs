//! Queries about CUDA's driver that don't initialise CUDA.

use crate::abi::{NOT_INITIALIZED, SUCCESS, Status};
use crate::attaching::{IS_FORKED, LISTING_LIBRARIES};
use range_sys::cuda::{DRIVER, DRIVER_FILE};
use range_sys::library::{self, Library};
use std::ffi::{CStr, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Whether this forked child has used CUDA, as seen by the callback that the child inherited from
/// its parent.
pub static HAS_LAUNCHED_IN_CHILD: AtomicBool = AtomicBool::new(false);

pub fn is_loaded(file: &str) -> bool {
    // A `fork` during the search could leave the child with the dynamic linker's list of libraries
    // locked for ever.
    let _guard = LISTING_LIBRARIES.lock();
    library::is_loaded(file)
}

/// Whether the program has loaded CUDA's driver. It takes about a microsecond, and loads nothing.
///
/// ```
/// assert!(!range_backend_cupti::is_driver_loaded());
/// ```
#[must_use]
pub fn is_driver_loaded() -> bool {
    is_loaded(DRIVER_FILE)
}

/// # Safety
///
/// `F` is a pointer to the type of the driver's function of this name.
unsafe fn function<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: NVIDIA's driver library does nothing until `cuInit`. The caller guarantees the type
    // `F`.
    unsafe { Library::open(DRIVER).ok()?.function(name) }
}

/// The newest major version of CUDA that the driver supports.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub fn major_version() -> Option<c_int> {
    let mut version = 0;
    // SAFETY: this is the type that `cuda.h` declares for the function.
    let get = unsafe { function::<extern "C" fn(&mut c_int) -> Status>(c"cuDriverGetVersion")? };
    (get(&mut version) == SUCCESS).then_some(version / 1000)
}

/// Whether the program has initialised CUDA.
///
/// ```
/// assert!(!range_backend_cupti::has_cuda_run());
/// ```
#[must_use]
pub fn has_cuda_run() -> bool {
    if IS_FORKED.load(Relaxed) {
        return HAS_LAUNCHED_IN_CHILD.load(Relaxed);
    }
    // SAFETY: this is the type that `cuda.h` declares for the function.
    let get = || unsafe { function::<extern "C" fn(&mut usize) -> Status>(c"cuCtxGetCurrent") };
    is_driver_loaded() && get().is_some_and(|get| get(&mut 0) != NOT_INITIALIZED)
}
