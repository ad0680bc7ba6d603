//! A cell that one thread initialises while the others wait. Unlike `OnceLock`, it doesn't deadlock
//! in a child that was forked during the initialisation.
//!
//! ```
//! static LIMIT: range_sys::once::Once<u32> = range_sys::once::Once::new();
//! assert_eq!((LIMIT.get_or_init(|| 7), LIMIT.get_or_init(|| 8)), (&7, &7));
//! ```

use crate::atomic_ref::AtomicRef;
use crate::os;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

/// The timeout for waiting on another thread that is calling a tool. It is far longer than a tool
/// takes to register a name.
pub const TOOL_TIMEOUT: Duration = Duration::from_secs(1);

/// A cell that is filled once, with a value that is never freed.
pub struct Once<T: 'static> {
    /// The id of the process in which a thread has begun to make the value, or zero. A forked child
    /// finds its parent's id here, and so doesn't wait for a thread that it doesn't have.
    initializer_pid: AtomicU32,
    value: AtomicRef<T>,
}

impl<T: Sync> Once<T> {
    /// An empty cell.
    pub const fn new() -> Self {
        Self { initializer_pid: AtomicU32::new(0), value: AtomicRef::empty() }
    }

    /// The value, if it has been made.
    pub fn get(&self) -> Option<&'static T> {
        self.value.get()
    }

    /// Returns the value, after running `make` if no other thread has begun to. Other threads wait
    /// with no timeout, so `make` must not panic, nor wait for another thread.
    ///
    /// `make` runs a second time only in a child that was forked while `make` was running.
    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &'static T {
        self.get_or_race(Duration::MAX, make)
    }

    /// Like [`get_or_init`](Self::get_or_init), but waits for another thread's `make` only until
    /// `timeout`, and then runs `make` on this thread too. All threads get the same value.
    ///
    /// Use this where `make` calls a tool, which may itself be waiting for this thread. Running
    /// `make` more than once has to be harmless.
    #[inline]
    pub fn get_or_race(&self, timeout: Duration, make: impl FnOnce() -> T) -> &'static T {
        if self.get().is_none() {
            self.claim_or_wait(timeout);
        }
        self.value.get_or_insert_with(make)
    }

    /// Claims the initialisation for this thread, or waits for the value if another thread of this
    /// process has claimed it.
    #[cold]
    fn claim_or_wait(&self, timeout: Duration) {
        let pid = os::process_id();
        if self.initializer_pid.swap(pid, Relaxed) == pid {
            os::wait_until(timeout, || self.get().is_some());
        }
    }
}

impl<T: Sync> Default for Once<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[test]
fn a_slow_initializer_runs_once() {
    static ONCE: Once<u32> = Once::new();
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let make = || (RUNS.fetch_add(1, Relaxed), std::thread::sleep(TOOL_TIMEOUT * 3 / 2)).0;
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| ONCE.get_or_init(make))));
    assert_eq!(RUNS.load(Relaxed), 1);
}
