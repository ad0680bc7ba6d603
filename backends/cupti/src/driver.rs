//! What the CUDA driver will say without being initialised, and what a `fork` leaves of it.

use crate::abi::{NOT_INITIALIZED, SUCCESS, Status};
use range_backend::support::cuda::{DRIVER, DRIVER_FILE};
use range_backend::support::library::{self, Library};
use range_backend::support::once::Once;
use range_backend::support::os;
use std::ffi::{CStr, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Whether this process or one that it was forked from has loaded CUPTI, and whether it was the latter.
pub static HAS_CUPTI: AtomicBool = AtomicBool::new(false);
pub static IS_FORKED: AtomicBool = AtomicBool::new(false);
/// Whether the callback that a child has inherited has seen a launch.
pub static HAS_LAUNCHED_IN_CHILD: AtomicBool = AtomicBool::new(false);

/// A `fork` waits for this. The child could otherwise get the dynamic linker's list locked for ever.
static IS_LOOKING: AtomicBool = AtomicBool::new(false);

extern "C" fn lock() {
    while IS_LOOKING.swap(true, Acquire) {
        std::thread::yield_now();
    }
}

extern "C" fn unlock() {
    IS_LOOKING.store(false, Release);
}

extern "C" fn in_child() {
    IS_FORKED.store(HAS_CUPTI.load(Relaxed), Relaxed);
    unlock();
}

pub fn notice_forks() {
    static IS_ARRANGED: Once<bool> = Once::new();
    IS_ARRANGED.get_or_init(|| {
        os::at_fork(lock, unlock, in_child);
        true
    });
}

pub fn is_loaded(file: &str) -> bool {
    notice_forks();
    lock();
    let is_loaded = library::is_loaded(file);
    unlock();
    is_loaded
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

/// Whether any device has its primary context, without which most programs can't have launched anything.
///
/// ```
/// assert!(!range_backend_cupti::has_context());
/// ```
#[must_use]
pub fn has_context() -> bool {
    type GetState = extern "C" fn(c_int, &mut u32, &mut c_int) -> Status;
    // SAFETY: that is its type.
    let get =
        has_cuda_run().then(|| unsafe { function::<GetState>(c"cuDevicePrimaryCtxGetState") });
    let Some(get) = get.flatten() else { return false };
    let is_active = |device| {
        let mut is_active = 0;
        (get(device, &mut 0, &mut is_active) == SUCCESS).then_some(is_active != 0)
    };
    (0..).map_while(is_active).any(|is_active| is_active)
}
