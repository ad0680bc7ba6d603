//! `capture_all`, whose backend listens on every thread.

use super::collector::{Collector, new_token};
use super::data::Capture;
use crate::lock::ForkSafe;
use range_core::backend::{self, Backend, Fields, Metadata, ReentrancyGuard, Token, Values};
use std::collections::BTreeMap;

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

/// One capture's key in [`AllThreads`]. Dropping it ends the capture, also in a panic.
struct Window(u64);

impl Window {
    fn open() -> Self {
        let (_guard, Token(key)) = (ReentrancyGuard::enter(), new_token());
        ALL_THREADS.0.lock().get_or_insert_default().insert(key, Collector::new());
        Self(key)
    }

    fn close(&self) -> Option<Collector> {
        let _guard = ReentrancyGuard::enter();
        ALL_THREADS.0.lock().as_mut()?.remove(&self.0)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.close();
    }
}

/// The captures in progress.
struct AllThreads(ForkSafe<BTreeMap<u64, Collector>>);

static ALL_THREADS: AllThreads = AllThreads(ForkSafe::new());

impl AllThreads {
    fn each(&self, visit: impl FnMut(&mut Collector)) {
        self.0.lock().iter_mut().flat_map(BTreeMap::values_mut).for_each(visit);
    }
}

impl Backend for AllThreads {
    type Site = &'static Metadata;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        Some(metadata)
    }

    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        let token = new_token();
        self.each(|collector| collector.begin(site, values, token));
        token
    }

    fn record(&self, _: &Self::Site, token: Token, fields: Fields<'_>) {
        self.each(|collector| collector.record(token, fields.clone()));
    }

    fn end(&self, _: &Self::Site, token: Token) {
        self.each(|collector| collector.end(token));
    }

    fn mark(&self, site: &Self::Site, values: &Values<'_>) {
        self.begin(site, values);
    }

    fn sample(&self, site: &Self::Site, values: &Values<'_>) {
        self.each(|collector| collector.sample(site, values));
    }

    fn forked(&self) {
        self.0.forked();
        self.each(Collector::forked);
    }
}
