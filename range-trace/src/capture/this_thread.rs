//! `capture`, whose backend listens only on the threads that are inside one.

use super::backend::{Builders, Capturing};
use super::builder::Builder;
use super::data::Capture;
use range_core::backend::{self, ReentrancyGuard};
use std::cell::RefCell;
use std::mem::ManuallyDrop;

/// Runs `work`, and gives the ranges and marks that it opened on this thread.
///
/// **It sees no other thread**, such as those of rayon's or tokio's pool. A test that code opens
/// few ranges would pass whatever those threads did, so use [`capture_all`](crate::capture_all) for
/// that. Other threads' lazy options are not evaluated, so tests can run in parallel.
///
/// The switch, the filter and the throttle apply. An outer capture also sees what an inner one does.
///
/// ```
/// use range_core::{Par, Policy, Seq, nvtx_range};
/// use range_trace::capture;
///
/// #[nvtx_range("sort", skip_if = Seq)]
/// fn sort(_: impl Policy, xs: &mut [u8]) {
///     xs.sort();
/// }
///
/// assert_eq!(capture(|| sort(Par, &mut [2, 1])).names(), ["sort"]);
/// assert!(capture(|| sort(Seq, &mut [2, 1])).names().is_empty());
/// ```
#[must_use]
pub fn capture<R>(work: impl FnOnce() -> R) -> Capture {
    let _installed = backend::install(&THIS_THREAD);
    let mut capture = None;
    {
        let _window = Active::open(&mut capture);
        drop(work());
    }
    capture.expect("the capture has ended")
}

thread_local! {
    /// The captures that this thread is in, the innermost last. It has no destructor, so it still
    /// works in the destructors of other thread-locals.
    static BUILDERS: RefCell<ManuallyDrop<Vec<Builder>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Ends a capture when it is dropped, also in a panic.
struct Active<'a>(&'a mut Option<Capture>);

impl<'a> Active<'a> {
    fn open(result: &'a mut Option<Capture>) -> Self {
        let _guard = ReentrancyGuard::enter();
        BUILDERS.with_borrow_mut(|builders| builders.push(Builder::new()));
        Self(result)
    }
}

impl Drop for Active<'_> {
    fn drop(&mut self) {
        let _guard = ReentrancyGuard::enter();
        BUILDERS.with_borrow_mut(|builders| {
            *self.0 = builders.pop().map(Builder::finish);
            builders.shrink_to_fit();
        });
    }
}

struct ThisThread;

static THIS_THREAD: Capturing<ThisThread> = Capturing(ThisThread);

impl Builders for ThisThread {
    fn each(&self, visit: impl FnMut(&mut Builder)) {
        BUILDERS.with(|all| {
            // It is borrowed only if the allocator forked.
            if let Ok(mut all) = all.try_borrow_mut() {
                all.iter_mut().for_each(visit);
            }
        });
    }

    fn sees_this_thread(&self) -> bool {
        BUILDERS.with_borrow(|builders| !builders.is_empty())
    }
}
