//! A bump allocator whose memory is never freed, for the data that the engine keeps for each site.
//!
//! The allocator is lock-free, and on Unix it gets its chunks straight from the kernel. So a site
//! may run for the first time in a signal handler that has interrupted `malloc`.
//!
//! ```
//! let answer: &'static u8 = range_sys::arena::leak(42);
//! assert_eq!((*answer, range_sys::arena::leak_slice(&[1, 2])), (42, &[1, 2][..]));
//! ```

use core::alloc::Layout;
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};

/// The size and alignment of a chunk, so the end of a chunk can be computed from an address in it.
const CHUNK_SIZE: usize = 64 * 1024;

/// The first free byte of the current chunk. A multiple of [`CHUNK_SIZE`] means that the chunk has
/// no room.
static NEXT: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());

/// Moves `value` to memory that is never freed.
pub fn leak<T>(value: T) -> &'static T {
    let place = allocate(Layout::new::<T>()).cast::<T>();
    // SAFETY: the memory fits a `T`, and is never handed out again.
    unsafe {
        place.write(value);
        place.as_ref()
    }
}

/// Copies `items` to memory that is never freed.
pub fn leak_slice<T: Copy>(items: &[T]) -> &'static [T] {
    let place = allocate(Layout::for_value(items)).cast::<T>();
    // SAFETY: the memory fits the items, and is never handed out again.
    unsafe {
        place.copy_from_nonoverlapping(NonNull::from(items).cast(), items.len());
        NonNull::slice_from_raw_parts(place, items.len()).as_ref()
    }
}

#[inline(never)]
fn allocate(layout: Layout) -> NonNull<u8> {
    let aligned = |free: *mut u8| free.map_addr(|address| address.next_multiple_of(layout.align()));
    let take = |free: *mut u8| {
        let end = aligned(free).wrapping_add(layout.size());
        (end.addr() < free.addr().next_multiple_of(CHUNK_SIZE)).then_some(end)
    };
    let start = NEXT.fetch_update(AcqRel, Acquire, take).map(aligned).unwrap_or_else(|_| {
        // The rest of the old chunk is wasted. If two threads get here at once, so is the rest of
        // one of their new chunks.
        let start = aligned(new_chunks(layout.size() + layout.align()));
        NEXT.swap(start.wrapping_add(layout.size()), AcqRel);
        start
    });
    NonNull::new(start).expect("a chunk is not at address zero")
}

/// Allocates enough contiguous, zeroed chunks for `size` bytes. Only the pages that are touched
/// take physical memory.
pub fn new_chunks(size: usize) -> *mut u8 {
    let layout = Layout::from_size_align(size.next_multiple_of(CHUNK_SIZE), CHUNK_SIZE)
        .expect("it is a small size");
    #[cfg(unix)]
    let start = {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: a new anonymous mapping disturbs no other.
        let mapped = unsafe {
            libc::mmap(ptr::null_mut(), layout.size() + CHUNK_SIZE, access, flags, -1, 0)
        };
        // SAFETY: the call only gives advice. Without it, touching one page could commit a huge
        // page of 2 MB.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(mapped, layout.size() + CHUNK_SIZE, libc::MADV_NOHUGEPAGE)
        };
        let mapped = if mapped == libc::MAP_FAILED { ptr::null_mut() } else { mapped.cast::<u8>() };
        mapped.map_addr(|address| address.next_multiple_of(CHUNK_SIZE))
    };
    // SAFETY: the size is not zero.
    #[cfg(not(unix))]
    let start = unsafe { core::alloc::GlobalAlloc::alloc_zeroed(&std::alloc::System, layout) };
    if start.is_null() {
        std::alloc::handle_alloc_error(layout);
    }
    start
}

#[test]
fn values_of_any_size_are_aligned_and_apart_on_all_threads() {
    #[repr(align(128))]
    struct Wide([u8; 300]);

    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                let sizes =
                    [0, 1, 7, 4097, CHUNK_SIZE - 1, CHUNK_SIZE, 3 * CHUNK_SIZE].into_iter().cycle();
                let make = |size| (leak(Wide([thread; 300])), leak_slice(&std::vec![thread; size]));
                for (wide, bytes) in std::vec::Vec::from_iter(sizes.take(200).map(make)) {
                    assert!(ptr::from_ref(wide).is_aligned());
                    assert!(wide.0.iter().chain(bytes).all(|&byte| byte == thread));
                }
            });
        }
    });
}
