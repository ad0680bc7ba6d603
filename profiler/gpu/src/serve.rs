//! What the GPU thread runs: it attaches CUPTI, and then asks CUPTI for its records.

use crate::host::GpuHost;
use crate::listener::{IS_ATTACH_LATE, ToLogs, close_at_exit, report};
use crate::thread::Request;
use range_backend_cupti::{self as cupti, Cupti, Flush, NoGpuTime, OtherProfilers};
use range_sys::cuda::CAPTURES;
use range_sys::guard::ReentrancyGuard;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const FLUSH_PERIOD: Duration = Duration::from_millis(100);

/// Attaches on this thread, because no other could load a library while this one is in a library's
/// constructor.
pub fn start_now<H: GpuHost>(requests: Receiver<Request>, others: OtherProfilers) {
    let cupti = attach::<H>(others);
    spawn::<H>(requests, move || (cupti, others));
}

/// Attaches on the new thread.
pub fn start_late<H: GpuHost>(requests: Receiver<Request>) {
    spawn::<H>(requests, || {
        IS_ATTACH_LATE.store(true, Relaxed);
        (cupti::with_exit_held_back(|| attach::<H>(OtherProfilers::Yield)), OtherProfilers::Yield)
    });
}

fn attach<H: GpuHost>(others: OtherProfilers) -> Result<Cupti, NoGpuTime> {
    let cupti = Cupti::attach::<ToLogs<H>>(others);
    if cupti.is_ok() {
        H::get().attached();
    }
    close_at_exit::<H>();
    cupti
}

fn spawn<H: GpuHost>(
    requests: Receiver<Request>,
    start: impl FnOnce() -> (Result<Cupti, NoGpuTime>, OtherProfilers) + Send + 'static,
) {
    let run = move || {
        let _guard = ReentrancyGuard::enter();
        let (cupti, others) = start();
        H::get().gpu().set_attached();
        serve::<H>(cupti, others, &requests);
    };
    let spawn = || thread::Builder::new().name("range-trace GPU".into()).spawn(run);
    if let Err(error) = range_sys::thread::with_signals_blocked(spawn) {
        range_sys::os::warn(format_args!(
            "cannot start a thread, so there is no GPU time: {error}"
        ));
        H::get().gpu().set_attached();
    }
}

fn serve<H: GpuHost>(
    mut cupti: Result<Cupti, NoGpuTime>,
    others: OtherProfilers,
    requests: &Receiver<Request>,
) {
    let mut has_cuda_run = false;
    loop {
        let request = requests.recv_timeout(FLUSH_PERIOD);
        let flush = match &request {
            Ok(request) => request.flush,
            // A needless call into CUDA could spoil the capture of a graph.
            Err(RecvTimeoutError::Timeout) if CAPTURES.load(Relaxed) > 0 => continue,
            Err(RecvTimeoutError::Timeout) => Some(Flush::Finished),
            Err(RecvTimeoutError::Disconnected) => None,
        };
        if let Some(other) = others.find().filter(|_| cupti.is_ok()) {
            cupti = Err(other);
        }
        match (&cupti, flush) {
            (Ok(cupti), Some(flush)) => cupti.flush(flush),
            (Ok(_), None) => {}
            (Err(obstacle), _) => {
                has_cuda_run = has_cuda_run || cupti::has_cuda_run();
                if has_cuda_run {
                    report::<H>(*obstacle);
                }
            }
        }
        if flush.is_none() {
            // CUPTI is detached before `request` is dropped, which is the answer to it.
            return drop(cupti);
        }
    }
}
