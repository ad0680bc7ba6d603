//! All that the probe writes and a collector reads.

use crate::log::{Chunk, Log};
use crate::node::Node;
use crate::paths::Paths;
use crate::sites::{self, Block, SiteInfo};
use crate::table::{Item, List, Table};
use range_backend::Metadata;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// With this many chunks unread, threads wait for the collector. The collector holds a copy of as
/// many again while it works.
const MAX_BACKLOG: u32 = 2048;
/// With this many chunks unread, threads wake the collector.
const WAKE_BACKLOG: u32 = MAX_BACKLOG / 4;

/// One thread of the program. It shares no cache line with another.
#[repr(C, align(128))]
pub struct Thread {
    pub log: Log,
    /// How many calls the thread has timed.
    pub pushes: AtomicU64,
    pub number: AtomicU64,
    /// When the thread began to count calls, or zero if the collector has stopped sampling it.
    pub counts_since: AtomicU64,
    /// Whether the thread has to wait for room before it begins anything.
    pub must_wait: AtomicBool,
    /// Whether any of its ranges has ended out of order. All its calls are timed from then on.
    pub is_out_of_order: AtomicBool,
    pub has_ended: AtomicBool,
    next: AtomicU32,
    pub paths: Paths,
}

// SAFETY: it is made of integers, flags and pointers that may be null.
unsafe impl Item for Thread {
    fn link(&self) -> &AtomicU32 {
        &self.next
    }
}

/// The threads, paths, logs and sites of one process. They are `repr(C)` tables whose items refer
/// to each other by index.
///
/// ```
/// let memory = range_probe::Memory::new();
/// assert!(!memory.is_listening() && !memory.is_full() && memory.node(1).is_none());
/// ```
#[repr(C)]
pub struct Memory {
    is_listening: AtomicBool,
    /// When the collector last began a recording, and how many times it has.
    pub(crate) restarted_at: AtomicU64,
    pub(crate) restarts: AtomicU32,
    pub(crate) threads: Table<Thread>,
    pub(crate) nodes: Table<Node>,
    pub(crate) chunks: Table<Chunk>,
    sites: Table<Block>,
    /// The threads that the collector has not seen yet.
    pub(crate) new_threads: List,
    /// How many chunks are full and unread.
    backlog: AtomicU32,
    pub(crate) lost: AtomicU64,
    pub(crate) out_of_order: AtomicU64,
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl Memory {
    /// The tables are empty until a thread has a range.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            is_listening: AtomicBool::new(false),
            restarted_at: AtomicU64::new(0),
            restarts: AtomicU32::new(0),
            threads: Table::new(),
            nodes: Table::new(),
            chunks: Table::new(),
            sites: Table::new(),
            new_threads: List::new(),
            backlog: AtomicU32::new(0),
            lost: AtomicU64::new(0),
            out_of_order: AtomicU64::new(0),
        }
    }

    /// Whether a collector wants ranges.
    #[inline]
    pub fn is_listening(&self) -> bool {
        self.is_listening.load(Relaxed)
    }

    /// Says whether a collector wants ranges.
    pub fn set_listening(&self, is_listening: bool) {
        self.is_listening.store(is_listening, Relaxed);
    }

    /// Says that a recording begins at these ticks, so that the first calls of each site are timed
    /// again.
    pub fn restart(&self, ticks: u64) {
        self.restarted_at.store(ticks, Relaxed);
        self.restarts.fetch_add(1, Relaxed);
    }

    /// Copies the names of a site, and gives the number that events and paths call the site by.
    pub fn add_site(&self, site: &Metadata) -> u32 {
        sites::write(&self.sites, site)
    }

    /// The site with this number.
    ///
    /// ```
    /// use range_backend::{Kind, Metadata};
    ///
    /// let memory = range_probe::Memory::new();
    /// let number = memory.add_site(&Metadata::new(&"long ".repeat(50), Kind::Mark).with_domain("io"));
    /// let site = memory.site(number).unwrap();
    /// assert_eq!((site.name.len(), site.domain.as_deref(), site.category), (250, Some("io"), None));
    /// ```
    pub fn site(&self, number: u32) -> Option<SiteInfo> {
        sites::read(&self.sites, number)
    }

    /// The path with this index.
    #[inline]
    pub fn node(&self, index: u32) -> Option<&'static Node> {
        self.nodes.get(index)
    }

    /// The path with this index and those of its callers, the nearest first.
    pub fn upwards(&self, index: u32) -> impl Iterator<Item = &'static Node> {
        std::iter::successors(self.node(index), |node| self.node(node.parent()))
    }

    /// Makes the chunks for a first burst of ranges. Otherwise the page faults would cost marked
    /// code more than its ranges do.
    pub fn prepare(&self) {
        let taken = Vec::from_iter((0..MAX_BACKLOG / 2).map(|_| self.chunks.take().0));
        taken.into_iter().rev().for_each(|index| self.chunks.give_back(index));
    }

    /// Whether threads have to wait for the collector.
    pub fn is_full(&self) -> bool {
        self.backlog.load(Relaxed) >= MAX_BACKLOG
    }

    /// Whether the collector should read the logs before it next sleeps.
    pub fn needs_collector(&self) -> bool {
        self.backlog.load(Relaxed) >= WAKE_BACKLOG
    }

    /// How many ranges could not be recorded, since the last call.
    pub fn take_lost(&self) -> u64 {
        self.lost.swap(0, Relaxed)
    }

    /// How many counted calls have ended out of order, since the last call. The logs show the timed ones.
    pub fn take_out_of_order(&self) -> u64 {
        self.out_of_order.swap(0, Relaxed)
    }

    /// A chunk is ready to be read. Returns `true` if the collector is worth waking.
    pub(crate) fn add_to_backlog(&self) -> bool {
        let backlog = self.backlog.fetch_add(1, Relaxed);
        backlog >= WAKE_BACKLOG && backlog.is_multiple_of(64)
    }

    pub(crate) fn give_back(&self, chunk: u32) {
        self.chunks.give_back(chunk);
        self.backlog.fetch_sub(1, Relaxed);
    }
}
