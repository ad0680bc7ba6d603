//! A value that one thread makes while the others wait. Unlike `OnceLock`, it survives a `fork`.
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

/// How long to wait for another thread that is calling a tool. It is far longer than a tool takes to register a name.
pub const PATIENCE: Duration = Duration::from_secs(1);

/// A cell that is filled once, with a value that is never freed.
pub struct Once<T: 'static> {
    /// The id of the process in which a thread has begun to make the value, or zero.
    maker: AtomicU32,
    value: AtomicRef<T>,
}

impl<T: Sync> Once<T> {
    /// An empty cell.
    pub const fn new() -> Self {
        Self { maker: AtomicU32::new(0), value: AtomicRef::empty() }
    }

    /// The value, if it has been made.
    pub fn get(&self) -> Option<&'static T> {
        self.value.get()
    }

    /// Runs `make` once, however long it takes. It must not panic, nor wait for another thread.
    ///
    /// Only the child of a `fork` that came in the middle of `make` runs it again.
    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &'static T {
        self.get_or_race(Duration::MAX, make)
    }

    /// For a `make` that calls a tool, which may itself be waiting for this thread. After `patience`
    /// this thread runs `make` too, so that has to be harmless. All threads get the same value.
    #[inline]
    pub fn get_or_race(&self, patience: Duration, make: impl FnOnce() -> T) -> &'static T {
        if self.get().is_none() {
            self.claim_or_wait(patience);
        }
        self.value.get_or_insert_with(make)
    }

    #[cold]
    fn claim_or_wait(&self, patience: Duration) {
        let own = os::process_id();
        if self.maker.swap(own, Relaxed) == own {
            os::wait_until(patience, || self.get().is_some());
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
    let make = || (RUNS.fetch_add(1, Relaxed), std::thread::sleep(PATIENCE * 3 / 2)).0;
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| ONCE.get_or_init(make))));
    assert_eq!(RUNS.load(Relaxed), 1);
}
