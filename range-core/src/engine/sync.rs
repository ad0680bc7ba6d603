//! The option `sync`, which waits for the device at both ends of a range.

use super::settings;
use core::ffi::c_int;
use core::panic::AssertUnwindSafe;
use core::sync::atomic::Ordering::Relaxed;
use range_sys::cuda::{CAPTURES, DRIVER, DRIVER_FILE};
use range_sys::library::{self, Library};
use std::sync::Arc;
use std::{panic, thread};

/// `(size_t) CU_STREAM_LEGACY`
const CU_STREAM_LEGACY: usize = 1;
/// `CUDA_ERROR_STREAM_CAPTURE_IMPLICIT`
const CUDA_ERROR_STREAM_CAPTURE_IMPLICIT: c_int = 906;

pub fn set_sync(hook: impl Fn() + Send + Sync + 'static) {
    let hook = Arc::new(move || wait_for_device(&hook));
    let _dropped_outside_the_lock = settings::change(|settings| settings.sync.replace(hook));
}

fn wait_for_device(hook: &dyn Fn()) {
    match thread::panicking() {
        _ if is_capturing_graph() => {}
        // The hook is running in a destructor during unwinding, where a second panic would abort
        // the process.
        true => _ = panic::catch_unwind(AssertUnwindSafe(hook)),
        false => hook(),
    }
}

/// Whether a CUDA graph is being captured. Waiting for the device would invalidate the capture.
/// Without CUPTI, a capture on a non-blocking stream is not detected.
fn is_capturing_graph() -> bool {
    type IsCapturing = unsafe extern "C" fn(usize, &mut c_int) -> c_int;
    // SAFETY: the driver's library is already loaded, and `IsCapturing` is the type of
    // `cuStreamIsCapturing`. That function neither initialises CUDA nor disturbs a capture.
    let ask_driver = || unsafe {
        let ask = Library::open(DRIVER).ok()?.function::<IsCapturing>(c"cuStreamIsCapturing")?;
        Some(ask(CU_STREAM_LEGACY, &mut 0))
    };
    CAPTURES.load(Relaxed) > 0
        || library::is_loaded(DRIVER_FILE)
            && ask_driver() == Some(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
}
