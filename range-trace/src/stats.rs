//! Totals with no file.

use crate::recorder::Handle;
use range_report::Summary;
use std::fmt;
use std::sync::OnceLock;

/// Adds up every thread's ranges, until the handle is dropped.
///
/// Its memory is bounded, so a server can keep one for good. Any number can be in use at once, and
/// share one thread that does the adding.
///
/// ```
/// let stats = range_trace::stats();
/// range_core::nvtx_block!("warm up", {});
/// stats.reset();
/// range_core::nvtx_block!("serve", {});
///
/// let summary = stats.summary();
/// assert!(summary.get("warm up").is_none() && summary.get("serve").is_some());
/// ```
pub fn stats() -> Stats {
    Stats { handle: Handle::without_file(), in_child: OnceLock::new() }
}

/// The running totals from [`stats()`].
#[must_use = "the counting ends when this is dropped"]
pub struct Stats {
    handle: Handle,
    /// The totals that replace these in the child of a `fork`. They are not behind a lock, because
    /// a lock might be held there for ever.
    in_child: OnceLock<Box<Stats>>,
}

impl Stats {
    /// The totals so far. A range that is still open counts up to now.
    #[must_use]
    pub fn summary(&self) -> Summary {
        self.in_child.get().map_or_else(|| self.handle.summary(), |own| own.summary())
    }

    /// Forgets the totals, and the threads that have ended. A range that is still open counts from now.
    ///
    /// In the child of a `fork`, nothing is counted until this is called.
    pub fn reset(&self) {
        if self.handle.is_inherited() {
            self.in_child.get_or_init(|| Box::new(stats())).reset();
        } else {
            self.handle.reset();
        }
    }
}

impl fmt::Debug for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stats").finish_non_exhaustive()
    }
}
