//! `capture_all`, whose backend listens on every thread.

use super::backend::{Capturing, Collectors};
use super::collector::{Collector, new_token};
use super::data::Capture;
use crate::lock::lock;
use range_core::backend::{self, ReentrancyGuard, Token};
use range_sys::atomic_ref::AtomicRef;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

/// Runs `work`, and gives the ranges and marks that any thread opened meanwhile.
///
/// That includes the threads of other tests, so give a test that uses this a binary of its own, or
/// run it with cargo-nextest. The switch, the filter and the throttle apply.
///
/// ```
/// use range_core::nvtx_block;
///
/// let seen = range_trace::capture_all(|| {
///     nvtx_block!("spawn", { std::thread::spawn(|| nvtx_block!("work", {})).join() })
/// });
/// assert_eq!(seen.names(), ["spawn", "work"]);
/// assert_eq!(seen.to_string(), "spawn\n[thread 1]\nwork\n");
/// ```
#[must_use]
pub fn capture_all<R>(work: impl FnOnce() -> R) -> Capture {
    let _installed = backend::install(&ALL_THREADS);
    let window = Window::open();
    drop(work());
    // A forked child may have had to leave the parent's captures behind.
    window.close().unwrap_or_else(Collector::new).finish()
}

/// One capture's key in [`COLLECTORS`]. Dropping it ends the capture, also in a panic.
struct Window(u64);

impl Window {
    fn open() -> Self {
        let (_guard, Token(key)) = (ReentrancyGuard::enter(), new_token());
        collectors().insert(key, Collector::new());
        Self(key)
    }

    fn close(&self) -> Option<Collector> {
        let _guard = ReentrancyGuard::enter();
        collectors().remove(&self.0)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.close();
    }
}

static COLLECTORS: AtomicRef<Mutex<BTreeMap<u64, Collector>>> = AtomicRef::empty();

fn collectors() -> MutexGuard<'static, BTreeMap<u64, Collector>> {
    lock(COLLECTORS.get_or_insert_with(Mutex::default))
}

struct AllThreads;

static ALL_THREADS: Capturing<AllThreads> = Capturing(AllThreads);

impl Collectors for AllThreads {
    fn each(&self, visit: impl FnMut(&mut Collector)) {
        collectors().values_mut().for_each(visit);
    }

    /// A lock that another thread had at the `fork` stays locked for ever, so the child starts afresh then.
    fn forked(&self) {
        COLLECTORS.set(COLLECTORS.get().filter(|collectors| collectors.try_lock().is_ok()));
    }
}
