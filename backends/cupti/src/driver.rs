//! What the CUDA driver will say without being initialised.

use crate::abi::{NOT_INITIALIZED, SUCCESS, Status};
use crate::attaching::{IS_FORKED, LOOKING};
use range_sys::cuda::{DRIVER, DRIVER_FILE};
use range_sys::library::{self, Library};
use std::ffi::{CStr, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Whether the callback that a child has inherited has seen a launch.
pub static HAS_LAUNCHED_IN_CHILD: AtomicBool = AtomicBool::new(false);

pub fn is_loaded(file: &str) -> bool {
    // A `fork` meanwhile could leave its child with the dynamic linker's list locked for ever.
    let _looking = LOOKING.lock();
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
    // SAFETY: it is NVIDIA's library, which does nothing until `cuInit`. The caller vouches for `F`.
    unsafe { Library::open(DRIVER).ok()?.function(name) }
}

/// The newest major version of CUDA that the driver supports.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub fn major_version() -> Option<c_int> {
    let mut version = 0;
    // SAFETY: that is its type.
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
    // SAFETY: that is its type.
    let get = || unsafe { function::<extern "C" fn(&mut usize) -> Status>(c"cuCtxGetCurrent") };
    is_driver_loaded() && get().is_some_and(|get| get(&mut 0) != NOT_INITIALIZED)
}
