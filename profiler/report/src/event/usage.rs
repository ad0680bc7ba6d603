//! What a thread has used besides wall time: time on a core, and allocations.

use super::site::PathStep;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Something that a thread has used, in one call path.
#[derive(Clone, Copy)]
pub struct Usage<'a> {
    /// The calls from one of the thread's open ranges down to the call that used it, outermost
    /// first. It is empty if that call is the open range itself, or if there is no range.
    pub path: &'a [PathStep],
    /// How many of the thread's open ranges, from the innermost, `path` is not under.
    pub inner: u32,
    /// What was used.
    pub amount: Amount,
}

/// What a [`Usage`] is of.
#[derive(Clone, Copy)]
pub enum Amount {
    /// One sample of a thread on a core.
    Cpu {
        /// The time on a core since the thread's last sample.
        nanos: u64,
        /// What the thread was running.
        code: &'static Code,
        /// The operating system's id for the thread. A thread that has had no range has no other.
        os_thread: u64,
    },
    /// Allocations that were made in the call itself, and not in the ranges inside it.
    Allocations(Allocations),
}

/// A number of allocations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allocations {
    /// How many there were.
    pub count: u64,
    /// The sum of their sizes.
    pub bytes: u64,
}

impl std::ops::AddAssign for Allocations {
    #[inline]
    fn add_assign(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.bytes = self.bytes.saturating_add(more.bytes);
    }
}

/// An instruction of the program. It is never freed.
///
/// Looking up its name takes a while, so the name may come after its first samples do.
///
/// ```
/// use range_report::event::{Code, Location};
///
/// let code = Code::leak();
/// code.location.set(Location { function: "memcpy", ..Location::UNKNOWN }).unwrap();
/// ```
pub struct Code {
    /// No other code has this number.
    pub index: usize,
    /// Where it is, once that is known.
    pub location: OnceLock<Location>,
}

impl Code {
    /// New code, whose location is not known yet.
    #[must_use]
    pub fn leak() -> &'static Self {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        Box::leak(Box::new(Self { index: COUNT.fetch_add(1, Relaxed), location: OnceLock::new() }))
    }
}

/// Where in the source some [`Code`] is.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Location {
    /// The function, which may have been inlined. Text in brackets stands for code that has no name.
    pub function: &'static str,
    /// The nearest line of the user's own code, or else the function's own file and line.
    pub source: Option<(&'static str, u32)>,
    /// Whose function it is.
    pub owner: Owner,
}

impl Location {
    /// The location of code that nothing is known of.
    pub const UNKNOWN: Self = Self { function: "(unknown)", source: None, owner: Owner::Unknown };

    /// The location of all of the profiler's own code.
    pub const PROFILER: Self =
        Self { function: "(recording the ranges)", source: None, owner: Owner::Profiler };
}

/// Who has written a function.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Owner {
    /// It is in the program's own file, and from no package that is known.
    Program,
    /// It is Rust code from the dependency of this name.
    Package(&'static str),
    /// It is in Rust's standard library.
    Std,
    /// It is in the shared library that has this file name.
    Library(&'static str),
    /// It records the ranges.
    Profiler,
    /// Not even its file is known.
    Unknown,
}
