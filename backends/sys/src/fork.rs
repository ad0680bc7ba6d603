//! Makes a `fork` wait until the profiler's own threads hold no lock.
//!
//! A program with one thread may do anything in a forked child. But if a thread of the profiler was
//! inside the program's allocator or the loader at that moment, the child would find that lock held for
//! ever. So such a thread counts as *busy* except while it sleeps, and a `fork` waits for that.

use crate::once::TOOL_TIMEOUT;
use crate::os::{at_fork, wait_until};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};
use core::time::Duration;

/// The number of busy threads, plus [`FORK`] for each thread that is in `fork`.
static STATE: AtomicU32 = AtomicU32::new(0);
const FORK: u32 = 1 << 16;

/// Keeps a `fork` waiting, for at most a second, because the forking thread may hold a lock that the busy
/// thread needs.
///
/// Make it before the thread is spawned, because a thread takes locks as it starts.
///
/// ```
/// let busy = range_sys::fork::Busy::begin();
/// std::thread::spawn(move || busy.idle(std::thread::yield_now)).join().unwrap();
/// ```
pub struct Busy(());

impl Busy {
    /// Counts one more thread as busy.
    #[must_use]
    pub fn begin() -> Self {
        extern "C" fn before() {
            STATE.fetch_add(FORK, Relaxed);
            wait_until(TOOL_TIMEOUT, || STATE.load(Acquire).is_multiple_of(FORK));
        }
        extern "C" fn in_parent() {
            // The handlers may have been registered in the middle of this `fork`.
            _ = STATE.fetch_update(Release, Relaxed, |state| state.checked_sub(FORK));
        }
        extern "C" fn in_child() {
            STATE.store(0, Relaxed);
        }

        static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
        if !HAS_HANDLERS.swap(true, Relaxed) {
            at_fork(before, in_parent, in_child);
        }
        enter();
        Self(())
    }

    /// Lets a `fork` go ahead during `sleep`, which must not allocate or panic.
    pub fn idle<R>(&self, sleep: impl FnOnce() -> R) -> R {
        STATE.fetch_sub(1, Release);
        let result = sleep();
        enter();
        result
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        STATE.fetch_sub(1, Release);
    }
}

/// While another thread is busy, this one goes ahead of a `fork` too, because the other may be waiting
/// for it.
fn enter() {
    let add = |state: u32| (state == 0 || !state.is_multiple_of(FORK)).then_some(state + 1);
    while STATE.fetch_update(Acquire, Relaxed, add).is_err() {
        std::thread::sleep(Duration::from_micros(100));
    }
}
