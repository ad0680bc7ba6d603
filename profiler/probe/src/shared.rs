//! A [`Memory`] that several processes share, so that the collector can be in another process.
//!
//! The collector makes a *region* of [`SIZE`] zeroed bytes, and each profiled process maps it. Only
//! the pages that are touched take physical memory. What a process has written stays there however
//! the process ends. The collector trusts none of it.
//!
//! ```
//! use range_probe::{Memory, shared};
//! use std::alloc::{Layout, alloc_zeroed};
//!
//! let layout = Layout::from_size_align(shared::MIN_SIZE, 16).unwrap();
//! // SAFETY: the region is zeroed, aligned to a page, and never freed.
//! let [collector, program] = unsafe {
//!     let start = alloc_zeroed(layout).map_addr(|at| at.next_multiple_of(4096));
//!     let region = std::ptr::slice_from_raw_parts_mut(start, shared::MIN_SIZE - 4096);
//!     [Memory::create_in(region), Memory::open_in(region).unwrap()]
//! };
//! collector.set_listening(true);
//! assert!(program.is_listening());
//! ```

use crate::log::Chunk;
use crate::memory::{Header, Memory, SampleSlot, Thread};
use crate::node::Node;
use crate::sites::Block;
use crate::table::Table;
use range_backend::{Kind, Metadata};
use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;

/// The variable that has the path of the region.
pub const VARIABLE: &CStr = c"CARGO_RANGES_MEMORY";

/// On Linux the region is a `memfd` of this name, and the collector has it as this descriptor. So a
/// process that lacks [`VARIABLE`] can find it among its ancestors.
pub const MEMFD: (&str, i32) = ("cargo-ranges", 200);

// The segments of each table. They hold about 2 million paths, 65,000 chunks, a million blocks of
// sites, 65,000 samples, and 16,000 threads.
const NODES: u32 = 17;
const CHUNKS: u32 = 12;
const SITES: u32 = 16;
const SAMPLES: u32 = 12;
const THREADS: u32 = 10;

const WITHOUT_THREADS: usize = size_of::<Header>()
    + Table::<Chunk>::size(CHUNKS)
    + Table::<Node>::size(NODES)
    + Table::<Block>::size(SITES)
    + Table::<SampleSlot>::size(SAMPLES);

/// The size of a region.
pub const SIZE: usize = WITHOUT_THREADS + Table::<Thread>::size(THREADS);

/// A process that has little address space may map only this much, which holds about 500 threads.
pub const MIN_SIZE: usize = WITHOUT_THREADS + Table::<Thread>::size(THREADS / 2);

/// The most words that the chunks of a region hold.
pub(crate) const MAX_WORDS: u64 = Table::<Chunk>::size(CHUNKS) as u64 / 8;

/// Keeps a program from using a region that is laid out in another way.
const LAYOUT: u64 = range_backend::hash(env!("CARGO_PKG_VERSION")) ^ SIZE as u64;

/// Identifies one process, from its start or its `fork` to its end or its `exec`.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct ProcessId {
    /// No other process of the region has had this number.
    pub serial: u32,
    /// The operating system's id.
    pub pid: u32,
    pub(crate) about: u32,
}

impl Memory {
    /// The memory of a new region, for the collector.
    ///
    /// # Safety
    ///
    /// The region has to be aligned to a page, to stay mapped for ever, and to be used for nothing else.
    ///
    /// # Panics
    ///
    /// If it is far smaller than [`MIN_SIZE`].
    pub unsafe fn create_in(region: *mut [u8]) -> Self {
        // SAFETY: as the caller promised.
        let memory = unsafe { Self::in_region(region) };
        memory.header.layout.store(LAYOUT, Relaxed);
        memory
    }

    /// The memory of a collector's region, unless another release has made it.
    ///
    /// # Safety
    ///
    /// As for [`create_in`](Self::create_in). The other processes have to change the region only
    /// through this crate.
    pub unsafe fn open_in(region: *mut [u8]) -> Option<Self> {
        // SAFETY: as the caller promised.
        Some(unsafe { Self::in_region(region) })
            .filter(|own| own.header.layout.load(Relaxed) == LAYOUT)
    }

    unsafe fn in_region(region: *mut [u8]) -> Self {
        assert!(region.len() >= WITHOUT_THREADS, "the region is too small");
        let after_header = region.cast::<u8>().wrapping_add(size_of::<Header>());
        let rest = &mut std::ptr::slice_from_raw_parts_mut(
            after_header,
            region.len() - size_of::<Header>(),
        );
        // SAFETY: the parts don't overlap, and the size of each keeps those after it aligned.
        unsafe {
            let header = &*region.cast::<Header>();
            let [threads, nodes, chunks, sites, samples] = &header.usage;
            Self {
                header,
                is_shared: true,
                chunks: Table::fixed(chunks, CHUNKS, rest),
                nodes: Table::fixed(nodes, NODES, rest),
                sites: Table::fixed(sites, SITES, rest),
                samples: Table::fixed(samples, SAMPLES, rest),
                threads: Table::fixed(threads, THREADS, rest),
            }
        }
    }

    /// Gives this process its id. `filter` is the value of its `NVTX_RANGE_FILTER`.
    pub fn add_process(&self, program: &'static str, filter: &'static str) -> ProcessId {
        let about = Metadata::from_static(program, Kind::Mark).with_local_name();
        let about = self.add_site(&about.with_source(filter, "", 0)).unwrap_or_default();
        let serial = self.header.processes.fetch_add(1, Relaxed).wrapping_add(1);
        ProcessId { serial, pid: range_sys::os::process_id(), about }
    }

    /// The program and the filter that [`add_process`](Self::add_process) was given.
    pub fn process(&self, id: ProcessId) -> Option<(String, String)> {
        self.site(id.about).and_then(|about| Some((about.name, about.module?)))
    }

    /// The collector calls this every few milliseconds, to show that it is alive.
    pub fn beat(&self) {
        self.header.heartbeat.fetch_add(1, Relaxed);
    }

    /// How often [`beat`](Self::beat) has been called.
    #[inline]
    pub fn heartbeat(&self) -> u32 {
        self.header.heartbeat.load(Relaxed)
    }
}
