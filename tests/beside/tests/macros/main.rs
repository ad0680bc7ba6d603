//! Marked code beside other macros, with ranges live and compiled out.
//!
//! Each test asserts what the code gives, and with the `trace` feature, its ranges too.
#![deny(warnings)]

mod device;
mod futures;
mod generators;
mod renamers;

use std::task::{Context, Poll, Waker};

/// Gives the value of `work`, whose ranges have to be `expected`.
///
/// That is a word for each: its name less the test's module, then `~` if it is start/end.
#[track_caller]
fn ranges<R>(expected: &str, work: impl FnOnce() -> R) -> R {
    #[cfg(not(feature = "trace"))]
    return (expected, work()).1;
    #[cfg(feature = "trace")]
    {
        let mut value = None;
        let seen = range_trace::capture(|| value = Some(work()));
        let words = seen.ranges().iter().map(|range| {
            assert!(range.is_closed, "{seen:?}");
            let modules = ["device", "futures", "generators", "renamers"]
                .map(|own| format!("macros::{own}::"));
            let name = modules.iter().fold(range.name.clone(), |name, own| name.replace(own, ""));
            name + if range.kind == range_trace::Kind::StartEnd { "~" } else { "" }
        });
        assert_eq!(Vec::from_iter(words).join(" "), expected);
        value.unwrap()
    }
}

fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
}

/// Pending once, then ready.
fn pause() -> impl Future<Output = ()> {
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    std::future::poll_fn(move |_| polls.next().unwrap())
}
