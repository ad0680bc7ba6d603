//! All that the probe writes and a collector reads.

use crate::log::{Chunk, Log};
use crate::node::Node;
use crate::pace::Pace;
use crate::paths::{MAX_DEPTH, Paths};
use crate::sites::{self, Block, Buckets, SiteInfo};
use crate::table::{Item, List, Table, Usage};
use range_backend::Metadata;
use range_sys::arena;
use range_sys::thread::Lifeline;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// With this many chunks unread, the memory is full. The collector holds a copy of as many again while
/// it works.
const MAX_BACKLOG: u32 = 2048;
/// With this many chunks unread, the collector is behind, and threads shed new requests. The rest of
/// the memory is for the requests that they have begun.
const SHED_BACKLOG: u32 = MAX_BACKLOG / 2;
/// With this many chunks unread, threads wake the collector.
const WAKE_BACKLOG: u32 = MAX_BACKLOG / 4;

/// One thread of the program. It shares no cache line with another.
#[repr(C, align(128))]
pub struct Thread {
    pub log: Log,
    /// How many calls the thread has timed, and futures that it has made.
    pub pushes: AtomicU64,
    pub number: AtomicU64,
    /// When the thread began to count calls, or zero if the collector has stopped sampling it.
    pub counts_since: AtomicU64,
    /// Whether the collector was behind when the thread last looked.
    pub is_behind: AtomicBool,
    pub pace: Pace,
    /// Whether the thread has launched work on a GPU. It then sheds nothing, and may wait.
    pub has_launched: AtomicBool,
    /// Whether any of its ranges has ended out of order. All its calls are timed from then on.
    pub is_out_of_order: AtomicBool,
    pub has_ended: AtomicBool,
    next: AtomicU32,
    /// The three numbers of its [`ProcessId`](crate::ProcessId), and the ticks of its first range.
    pub process: [AtomicU32; 3],
    pub joined_at: AtomicU64,
    /// Only a thread in shared memory holds it.
    pub lifeline: Lifeline,
    pub paths: Paths,
}

// SAFETY: it is made of integers, flags, and pointers that may be null and that only the probe reads.
unsafe impl Item for Thread {
    fn link(&self) -> &AtomicU32 {
        &self.next
    }
}

/// The place of one [CPU sample](crate::cpu::Sample), until the collector has read it.
#[repr(C)]
pub struct SampleSlot {
    next: AtomicU32,
    pub words: [AtomicU64; 6],
}

// SAFETY: it is made of integers.
unsafe impl Item for SampleSlot {
    fn link(&self) -> &AtomicU32 {
        &self.next
    }
}

/// Some of the allocations outside any range. There are many of these, so that threads seldom share
/// a cache line.
#[repr(C, align(128))]
pub struct Allocated {
    pub count: AtomicU64,
    pub bytes: AtomicU64,
}

/// What a memory has besides the items of its tables. All zeros is that of a new memory.
#[repr(C, align(4096))]
pub struct Header {
    /// In shared memory, this is [`shared::LAYOUT`](crate::shared).
    pub layout: AtomicU64,
    is_listening: AtomicBool,
    /// When the collector last began a recording, and how many times it has.
    pub restarted_at: AtomicU64,
    pub restarts: AtomicU32,
    /// A collector in another process adds to this as long as it lives.
    pub heartbeat: AtomicU32,
    /// How many processes have used the memory.
    pub processes: AtomicU32,
    /// That of the threads, the nodes, the chunks, the sites and the samples.
    pub usage: [Usage; 5],
    /// The threads that the collector has not seen yet.
    pub new_threads: List,
    /// How many chunks have been filled since the collector last read the logs.
    backlog: AtomicU32,
    pub lost: AtomicU64,
    pub out_of_order: AtomicU64,
    /// A [`Status`](crate::cpu::Status), the samples that the collector has not read yet, and the
    /// threads for which it has asked for a timer.
    pub cpu_status: AtomicU32,
    pub new_samples: List,
    pub timer_requests: [AtomicU32; 64],
    pub counts_allocations: AtomicBool,
    pub outside: [Allocated; 64],
    site_buckets: Buckets,
}

/// The threads, paths, logs and sites of one process, or of several if it is [shared](crate::shared).
/// They are `repr(C)` tables whose items refer to each other by index.
///
/// ```
/// let memory = range_probe::Memory::new();
/// assert!(!memory.is_listening() && !memory.is_full() && memory.node(1).is_none());
/// ```
pub struct Memory {
    pub(crate) header: &'static Header,
    pub(crate) is_shared: bool,
    pub(crate) threads: Table<Thread>,
    pub(crate) nodes: Table<Node>,
    pub(crate) chunks: Table<Chunk>,
    pub(crate) sites: Table<Block>,
    pub(crate) samples: Table<SampleSlot>,
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl Memory {
    /// A memory for this process alone. It is never freed, and its tables grow as they need to.
    #[must_use]
    pub fn new() -> Self {
        // SAFETY: the chunks are zeroed, aligned and never freed.
        let header = unsafe { &*arena::new_chunks(size_of::<Header>()).cast::<Header>() };
        let [threads, nodes, chunks, sites, samples] = &header.usage;
        Self {
            header,
            is_shared: false,
            threads: Table::growing(threads),
            nodes: Table::growing(nodes),
            chunks: Table::growing(chunks),
            sites: Table::growing(sites),
            samples: Table::growing(samples),
        }
    }

    /// Whether a collector wants ranges.
    #[inline]
    pub fn is_listening(&self) -> bool {
        self.header.is_listening.load(Relaxed)
    }

    /// Says whether a collector wants ranges.
    pub fn set_listening(&self, is_listening: bool) {
        self.header.is_listening.store(is_listening, Relaxed);
    }

    /// Says that a recording begins at these ticks, so that the first calls of each site are timed
    /// again.
    pub fn restart(&self, ticks: u64) {
        self.header.restarted_at.store(ticks, Relaxed);
        self.header.restarts.fetch_add(1, Relaxed);
    }

    /// Copies the names of a site, and gives the number that events and paths call the site by.
    /// It is `None` if shared memory has no room.
    pub fn add_site(&self, site: &Metadata) -> Option<u32> {
        sites::write(&self.sites, &self.header.site_buckets, site)
    }

    /// The site with this number.
    ///
    /// ```
    /// use range_backend::{Kind, Metadata};
    ///
    /// let memory = range_probe::Memory::new();
    /// let number = memory.add_site(&Metadata::new(&"long ".repeat(50), Kind::Mark).with_domain("io"));
    /// let site = memory.site(number.unwrap()).unwrap();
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
        // In shared memory, a broken program may have made a cycle.
        let nodes = std::iter::successors(self.node(index), |node| self.node(node.parent()));
        nodes.take(usize::from(MAX_DEPTH) + 1)
    }

    /// Makes the chunks for a first burst of ranges. Otherwise the page faults would cost marked
    /// code more than its ranges do.
    pub fn prepare(&self) {
        let taken =
            Vec::from_iter((0..MAX_BACKLOG / 2).filter_map(|_| Some(self.chunks.take()?.0)));
        taken.into_iter().rev().for_each(|index| self.chunks.give_back(index));
    }

    pub(crate) fn is_behind(&self) -> bool {
        self.header.backlog.load(Relaxed) >= SHED_BACKLOG
    }

    /// Whether a thread that must keep every call has to wait for the collector.
    pub fn is_full(&self) -> bool {
        self.header.backlog.load(Relaxed) >= MAX_BACKLOG
    }

    /// Whether the collector should read the logs before it next sleeps.
    pub fn needs_collector(&self) -> bool {
        self.header.backlog.load(Relaxed) >= WAKE_BACKLOG
    }

    /// How many ranges could not be recorded, since the last call.
    pub fn take_lost(&self) -> u64 {
        self.header.lost.swap(0, Relaxed)
    }

    /// How many counted calls have ended out of order, since the last call. The logs show the timed ones.
    pub fn take_out_of_order(&self) -> u64 {
        self.header.out_of_order.swap(0, Relaxed)
    }

    /// A chunk is ready to be read. Returns `true` if the collector is worth waking.
    pub(crate) fn add_to_backlog(&self) -> bool {
        let backlog = self.header.backlog.fetch_add(1, Relaxed);
        backlog >= WAKE_BACKLOG && backlog.is_multiple_of(64)
    }

    /// Runs `read`, which reads every log, and then lets the threads fill as many chunks again.
    pub fn make_room<R>(&self, read: impl FnOnce() -> R) -> R {
        let before = self.header.backlog.load(Relaxed);
        let result = read();
        self.header.backlog.fetch_sub(before, Relaxed);
        result
    }
}
