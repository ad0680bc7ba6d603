//! Gives a parent to the closures that rayon or `thread::scope` runs on other threads.
//!
//! The closure or call that hands the work out gets a start/end range, which it keeps in a static
//! [`Parallel`]. Each closure inside is a [`Worker`], and names that range as its parent. A static is
//! used because a captured variable would change what the closures borrow.
//!
//! ```
//! use cargo_ranges_runtime::declare_mark;
//!
//! declare_mark!(SCOPE, Here: Parallel = 1, "::{{parallel}}");
//! let _scope = SCOPE.enter();
//! std::thread::scope(|scope| {
//!     scope.spawn(|| {
//!         declare_mark!(WORKER, Here: Worker = 2, "::{{closure}}");
//!         let _guard = WORKER.enter(&SCOPE);
//!     });
//! });
//! ```

use crate::marks::{Guard, Mark, Source, keep};
use range_backend::Kind;
use range_core::StartGuard;
use range_core::backend::{Call, Site};
use range_probe::SHORT;
use range_sys::atomic_ref::AtomicRef;
use range_sys::guard::ErrnoGuard;
use range_sys::os::machine_time;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{PoisonError, RwLock};

/// Decides whether a site's calls are far enough apart to time them all. A range that has a parent,
/// or is one, can't be counted.
struct Pace {
    calls: AtomicU32,
    since: AtomicU64,
    is_too_quick: AtomicBool,
}

impl Pace {
    const BATCH: u32 = 1000;

    const fn new() -> Self {
        Self {
            calls: AtomicU32::new(0),
            since: AtomicU64::new(0),
            is_too_quick: AtomicBool::new(false),
        }
    }

    /// Notes a call, and says whether it may be timed.
    fn admits_call(&self) -> bool {
        if !self.is_too_quick.load(Relaxed)
            && self.calls.fetch_add(1, Relaxed).is_multiple_of(Self::BATCH)
        {
            let now = machine_time();
            let passed = now.wrapping_sub(self.since.swap(now, Relaxed));
            self.is_too_quick
                .store(passed < u64::from(Self::BATCH) * SHORT.as_nanos() as u64, Relaxed);
        }
        !self.is_too_quick.load(Relaxed)
    }
}

/// An expression that hands work to other threads, and waits for it.
pub struct Parallel {
    /// It has the calls that are nobody's parent, so that those are counted too.
    mark: Mark,
    site: AtomicRef<Site>,
    pace: Pace,
    /// Whether a thread is in the expression. If several are at once, as in a recursive
    /// `rayon::join`, the first has the range.
    is_open: AtomicBool,
    range: RwLock<Option<StartGuard>>,
}

impl Parallel {
    #[doc(hidden)]
    #[must_use]
    pub const fn new(inside: fn() -> &'static str, suffix: &'static str, source: Source) -> Self {
        let mark = Mark::new(inside, suffix, source);
        Self {
            mark,
            site: AtomicRef::empty(),
            pace: Pace::new(),
            is_open: AtomicBool::new(false),
            range: RwLock::new(None),
        }
    }

    /// Begins a call.
    pub fn enter(&'static self) -> ParallelGuard {
        if self.is_open.load(Relaxed)
            || !self.pace.admits_call()
            || self.is_open.swap(true, Relaxed)
        {
            return ParallelGuard { parallel: None, _plain: self.mark.enter() };
        }
        let _errno = ErrnoGuard::save();
        let site = self
            .site
            .get_or_insert_with(|| Site::new(self.mark.metadata().with_kind(Kind::StartEnd)));
        self.replace(Some(site.start(Call::new())));
        ParallelGuard { parallel: Some(self), _plain: Guard(None) }
    }

    fn replace(&self, range: Option<StartGuard>) -> Option<StartGuard> {
        std::mem::replace(&mut self.range.write().unwrap_or_else(PoisonError::into_inner), range)
    }
}

/// Ends the range of a [`Parallel`] when it is dropped.
pub struct ParallelGuard {
    parallel: Option<&'static Parallel>,
    _plain: Guard,
}

impl ParallelGuard {
    /// Ends the range, now that the expression has given this value.
    pub fn end_after<T>(self, value: T) -> T {
        value
    }
}

impl Drop for ParallelGuard {
    fn drop(&mut self) {
        if let Some(parallel) = self.parallel {
            parallel.replace(None);
            parallel.is_open.store(false, Relaxed);
        }
    }
}

/// The mark of a closure inside a [`Parallel`] expression.
pub struct Worker {
    /// It has the calls that get no parent.
    mark: Mark,
    /// The site of the calls that get a parent. The probe would never count the others if they
    /// shared a site with these.
    site: AtomicRef<Site>,
    pace: Pace,
}

impl Worker {
    #[doc(hidden)]
    #[must_use]
    pub const fn new(inside: fn() -> &'static str, suffix: &'static str, source: Source) -> Self {
        let mark = Mark::new(inside, suffix, source);
        Self { mark, site: AtomicRef::empty(), pace: Pace::new() }
    }

    /// Begins a call.
    #[inline(never)]
    pub fn enter(&'static self, parallel: &'static Parallel) -> Guard {
        if !self.mark.is_idle()
            && self.pace.admits_call()
            && let Ok(range) = parallel.range.try_read()
            && let Some(parent) = &*range
        {
            let _errno = ErrnoGuard::save();
            let site =
                self.site.get_or_insert_with(|| Site::new(self.mark.metadata().with_records()));
            return Guard(Some(keep(site.begin(Call::new().parent(parent)))));
        }
        self.mark.enter()
    }
}
