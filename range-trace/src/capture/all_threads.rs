//! `capture_all`, whose backend listens on every thread.

use super::backend::{Builders, Capturing};
use super::builder::{Builder, new_token};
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
    let active = Active::open();
    drop(work());
    // A forked child may have had to leave the parent's captures behind.
    active.close().unwrap_or_else(Builder::new).finish()
}

/// One capture's key in [`BUILDERS`]. Dropping it ends the capture, also in a panic.
struct Active(u64);

impl Active {
    fn open() -> Self {
        let (_guard, Token(key)) = (ReentrancyGuard::enter(), new_token());
        builders().insert(key, Builder::new());
        Self(key)
    }

    fn close(&self) -> Option<Builder> {
        let _guard = ReentrancyGuard::enter();
        builders().remove(&self.0)
    }
}

impl Drop for Active {
    fn drop(&mut self) {
        self.close();
    }
}

static BUILDERS: AtomicRef<Mutex<BTreeMap<u64, Builder>>> = AtomicRef::empty();

fn builders() -> MutexGuard<'static, BTreeMap<u64, Builder>> {
    lock(BUILDERS.get_or_insert_with(Mutex::default))
}

struct AllThreads;

static ALL_THREADS: Capturing<AllThreads> = Capturing(AllThreads);

impl Builders for AllThreads {
    fn each(&self, visit: impl FnMut(&mut Builder)) {
        builders().values_mut().for_each(visit);
    }

    /// If another thread held the lock at the `fork`, it stays locked for ever, so the child starts
    /// afresh.
    fn forked(&self) {
        BUILDERS.set(BUILDERS.get().filter(|builders| builders.try_lock().is_ok()));
    }
}
