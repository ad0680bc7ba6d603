//! Starts the GPU thread. The [crate documentation](crate) has an example.

use crate::host::GpuHost;
use crate::thread::setting;
use crate::{listener, serve};
use range_backend_cupti::{OtherProfilers, has_cuda_run, is_driver_loaded};
use range_sys::cuda::NoGpuTime;

/// Begins to record GPU time, at once if the program has loaded CUDA, and otherwise when it does.
pub fn watch<H: GpuHost>(host: &H) {
    let others = match setting() {
        Some(false) => return,
        Some(true) => OtherProfilers::Ignore,
        None if is_driver_loaded() => OtherProfilers::Yield,
        None => return host.gpu().watch_lazily(),
    };
    host.gpu().connect().into_iter().for_each(|requests| serve::start_now::<H>(requests, others));
}

/// Starts the GPU thread if the program has loaded CUDA. Returns `true` while it has not, so that
/// this has to be called again soon.
pub fn start_if_due<H: GpuHost>(host: &H) -> bool {
    let is_watching = host.gpu().is_watching();
    if is_watching && let Some(requests) = host.gpu().connect_if_due() {
        serve::start_late::<H>(requests);
    }
    is_watching
}

/// Logs that GPU time is missing, if the program has used CUDA and the attach has not begun. Call it
/// before a report is made.
pub fn note_if_missed<H: GpuHost>(host: &H) {
    if host.gpu().is_watching() && has_cuda_run() {
        listener::report::<H>(NoGpuTime::Late);
    }
}
