//! Completes the reports and the files as the process ends.
//!
//! The collector's thread does the work, because the thread that is ending the process may be in a
//! signal handler, with any lock held.

use super::backpressure::WRITES_IN_PROGRESS;
use super::shared::Recorder;
use crate::os;
use range_sys::os::wait_until;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

/// The value of [`Recorder::closing`] for a plain exit. For a signal, the value is the signal's
/// number.
const EXIT: i32 = -1;

const PAUSE: Duration = Duration::from_millis(10);

/// Asks the collector's thread to close every session, and waits for that. Returns `false` if
/// `timeout` ran out. Time that the thread spends writing counts only if `is_urgent`.
fn close(recorder: &Recorder, mut timeout: Duration, is_urgent: bool) -> bool {
    let is_done = || recorder.is_closed.load(Acquire) || !recorder.is_running.load(Relaxed);
    while !is_done() && !timeout.is_zero() {
        recorder.backpressure.has_work.wake();
        wait_until(PAUSE, is_done);
        if is_urgent || WRITES_IN_PROGRESS.load(Relaxed) == 0 {
            timeout = timeout.saturating_sub(PAUSE);
        }
    }
    is_done()
}

pub extern "C" fn at_exit() {
    let recorder = Recorder::get();
    let earlier = recorder.closing.compare_exchange(0, EXIT, Relaxed, Relaxed);
    let signal = earlier.err().filter(|&reason| reason > 0);
    if !close(recorder, Duration::from_secs(20), signal.is_some()) {
        os::print_error(
            "range-trace: the exiting thread holds a lock that is needed, so the last ranges are lost\n",
        );
    }
    signal.inspect(|&signal| os::signals::die_of(signal));
}

#[cfg(unix)]
pub extern "C" fn on_fatal_signal(signal: libc::c_int) {
    use os::signals;
    use std::sync::atomic::AtomicBool;

    static HAS_RETURNED: AtomicBool = AtomicBool::new(false);

    let _errno = range_sys::guard::ErrnoGuard::save();
    if !signals::is_handled_by(signal, on_fatal_signal) {
        return;
    }
    let recorder = Recorder::get();
    recorder.closing.store(signal, Relaxed);
    let is_final = signals::is_abort(signal) || HAS_RETURNED.load(Relaxed);
    if !close(recorder, Duration::from_secs(2), true) {
        // The signal may have stopped this thread with a lock that the collector needs. Returning
        // from the handler lets the thread release it, and the collector's thread then ends the
        // process.
        if !is_final && WRITES_IN_PROGRESS.load(Relaxed) == 0 {
            return HAS_RETURNED.store(true, Relaxed);
        }
        close(recorder, Duration::from_secs(3), true);
    }
    signals::die_of(signal);
}
