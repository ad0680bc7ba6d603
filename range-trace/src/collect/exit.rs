//! The end of the process. The hub's thread completes the reports and the files, because the thread
//! that is ending it may be in a signal handler, with any lock held.

use super::hub::Hub;
use crate::os;
use crate::write::IS_WRITING;
use range_sys::os::wait_until;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

/// In [`Hub::closing`], where a signal has its number.
const EXIT: i32 = -1;

const PAUSE: Duration = Duration::from_millis(10);

/// Asks the thread to close, and waits for it. Returns `false` if `patience` ran out. Time in which
/// it writes counts only if `is_urgent`.
fn close(hub: &Hub, mut patience: Duration, is_urgent: bool) -> bool {
    let is_done = || hub.is_closed.load(Acquire) || !hub.is_running.load(Relaxed);
    while !is_done() && !patience.is_zero() {
        hub.room.has_work.ring();
        wait_until(PAUSE, is_done);
        if is_urgent || IS_WRITING.load(Relaxed) == 0 {
            patience = patience.saturating_sub(PAUSE);
        }
    }
    is_done()
}

pub extern "C" fn at_exit() {
    let hub = Hub::get();
    let signal =
        hub.closing.compare_exchange(0, EXIT, Relaxed, Relaxed).err().filter(|&reason| reason > 0);
    if !close(hub, Duration::from_secs(20), signal.is_some()) {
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

    static HAS_LET_GO: AtomicBool = AtomicBool::new(false);

    let _errno = range_sys::guard::ErrnoGuard::save();
    if !signals::is_handled_by(signal, on_fatal_signal) {
        return;
    }
    let hub = Hub::get();
    hub.closing.store(signal, Relaxed);
    let is_final = signals::is_abort(signal) || HAS_LET_GO.load(Relaxed);
    if !close(hub, Duration::from_secs(2), true) {
        // This thread may have been stopped with a lock that the hub's needs. Returning lets go of
        // that, and the hub's thread then ends the process.
        if !is_final && IS_WRITING.load(Relaxed) == 0 {
            return HAS_LET_GO.store(true, Relaxed);
        }
        close(hub, Duration::from_secs(3), true);
    }
    signals::die_of(signal);
}
