//! What marked code emits, as `capture` sees it.

mod adapters;
mod backends;
mod blocks;
mod captures;
mod constants;
mod containers;
mod counters;
mod fields;
mod functions;
mod futures;
mod ids;
mod lazy;
mod metrics;
mod names;
mod policies;
mod records;
mod sites;
mod sync;
mod types;

use range_trace::{Captured, capture};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

/// The tree of what `work` emits, all of which has to close, with `api::` left out.
#[track_caller]
fn tree<R>(work: impl FnOnce() -> R) -> String {
    let seen = capture(work);
    assert!(seen.ranges().iter().all(|range| range.is_closed), "{seen:?}");
    seen.to_string().replace("api::", "")
}

#[track_caller]
fn only<R>(work: impl FnOnce() -> R) -> Captured {
    let seen = capture(work);
    assert_eq!(seen.ranges().len(), 1, "{seen}");
    seen.ranges()[0].clone()
}

fn poll<F: Future>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(value) = poll(future.as_mut()) {
            return value;
        }
    }
}

/// Pending once, then ready.
fn pause() -> impl Future<Output = ()> {
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    std::future::poll_fn(move |_| polls.next().unwrap())
}

/// Panics without printing.
fn fail() -> ! {
    std::panic::resume_unwind(Box::new(()))
}

fn fails<R>(work: impl FnOnce() -> R) {
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err());
}
