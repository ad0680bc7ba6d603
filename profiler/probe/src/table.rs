//! Tables that grow without a lock. Their items refer to each other by index, so that a reader needs no
//! address but those of the segments.

use range_sys::arena;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

/// Segment `n` has `FIRST << n` items.
const FIRST: u64 = 16;
const SEGMENTS: usize = 29;

/// What a table holds.
///
/// # Safety
///
/// Any bytes have to be a valid value of the type, as far as a collector reads it, and all zeros has
/// to be one for the probe too.
pub unsafe trait Item: Sync + 'static {
    /// The index of the next item, while this one is in a [`List`].
    fn link(&self) -> &AtomicU32;
}

/// Items are numbered from 1, so that 0 can stand for none. Their memory is never freed.
///
/// The addresses of the segments are private to each process. So no index, whoever wrote it, can
/// lead outside the table.
pub struct Table<T> {
    segments: [AtomicPtr<T>; SEGMENTS],
    usage: &'static Usage,
    can_grow: bool,
}

/// Which of a table's items are taken. All zeros is that of an empty table.
#[repr(C)]
pub struct Usage {
    len: AtomicU32,
    in_use: AtomicU32,
    free: List,
}

#[inline]
fn locate(index: u32) -> (usize, usize) {
    let shifted = u64::from(index) + FIRST;
    let segment = shifted.ilog2() - FIRST.ilog2();
    (segment as usize, (shifted - (FIRST << segment)) as usize)
}

impl<T: Item> Table<T> {
    /// A table that gets more memory as it needs it.
    pub fn growing(usage: &'static Usage) -> Self {
        Self {
            segments: [const { AtomicPtr::new(ptr::null_mut()) }; SEGMENTS],
            usage,
            can_grow: true,
        }
    }

    /// The bytes that this many segments take.
    pub const fn size(segments: u32) -> usize {
        size_of::<T>() * FIRST as usize * ((1 << segments) - 1)
    }

    /// A table that has as many of `segments` segments as fit in `memory`. It takes those off the
    /// front of `memory`.
    ///
    /// # Safety
    ///
    /// `memory` has to be aligned for `T`, to live for ever, and to be used only for this table.
    pub unsafe fn fixed(usage: &'static Usage, segments: u32, memory: &mut *mut [u8]) -> Self {
        let table = Self { can_grow: false, ..Self::growing(usage) };
        for segment in (0..segments).take_while(|&last| Self::size(last + 1) <= memory.len()) {
            let start = memory.cast::<u8>().wrapping_add(Self::size(segment));
            table.segments[segment as usize].store(start.cast(), Relaxed);
        }
        let used = Self::size(segments).min(memory.len());
        let rest = memory.cast::<u8>().wrapping_add(used);
        *memory = ptr::slice_from_raw_parts_mut(rest, memory.len() - used);
        table
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&'static T> {
        let (segment, offset) = locate(index);
        let start = self.segments[segment].load(Acquire);
        // SAFETY: a segment is zeroed, lives for ever, and has room for every offset that `locate` gives.
        (index != 0 && !start.is_null()).then(|| unsafe { &*start.add(offset) })
    }

    /// Gives an item and its index, unless the table is full. A reused item is as it was left, and
    /// a new one is all zeros.
    pub fn take(&self) -> Option<(u32, &'static T)> {
        let taken = self.usage.free.pop(self).or_else(|| self.add())?;
        self.usage.in_use.fetch_add(1, Relaxed);
        Some(taken)
    }

    fn add(&self) -> Option<(u32, &'static T)> {
        let next =
            |len: u32| len.checked_add(1).filter(|&new| self.can_grow || self.get(new).is_some());
        let index = self.usage.len.fetch_update(Relaxed, Relaxed, next).ok()? + 1;
        if self.get(index).is_none() {
            let segment = locate(index).0;
            let new = arena::new_chunks(size_of::<T>() * (FIRST << segment) as usize).cast();
            // A thread that loses this race has wasted only address space, as its segment's pages
            // are never touched.
            _ = self.segments[segment].compare_exchange(ptr::null_mut(), new, AcqRel, Acquire);
        }
        Some((index, self.get(index)?))
    }

    pub fn give_back(&self, index: u32) {
        self.usage.free.push(index, self);
        self.usage.in_use.fetch_sub(1, Relaxed);
    }

    pub fn in_use(&self) -> u32 {
        self.usage.in_use.load(Relaxed)
    }
}

/// A lock-free stack of a table's items. The low half is the index of the top item. The high half
/// counts the changes, so that a `pop` notices if the same item has left and come back meanwhile.
#[repr(C)]
pub struct List(AtomicU64);

impl List {
    fn changed(old: u64, top: u32) -> u64 {
        ((old >> 32) + 1) << 32 | u64::from(top)
    }

    pub fn push<T: Item>(&self, index: u32, table: &Table<T>) {
        _ = self.0.fetch_update(Release, Relaxed, |old| {
            table.get(index)?.link().store(old as u32, Relaxed);
            Some(Self::changed(old, index))
        });
    }

    pub fn pop<T: Item>(&self, table: &Table<T>) -> Option<(u32, &'static T)> {
        let unlink = |old| Some(Self::changed(old, table.get(old as u32)?.link().load(Relaxed)));
        let index = self.0.fetch_update(Acquire, Acquire, unlink).ok()? as u32;
        Some((index, table.get(index)?))
    }
}

#[test]
fn no_two_threads_ever_have_the_same_item() {
    struct Owned([AtomicU32; 2]);

    // SAFETY: it is made of integers.
    unsafe impl Item for Owned {
        fn link(&self) -> &AtomicU32 {
            &self.0[0]
        }
    }

    static USAGE: Usage =
        Usage { len: AtomicU32::new(0), in_use: AtomicU32::new(0), free: List(AtomicU64::new(0)) };
    let table = &Table::<Owned>::growing(&USAGE);
    std::thread::scope(|scope| {
        for thread in 1..=4 {
            scope.spawn(move || {
                for round in 0..2000 {
                    let taken = Vec::from_iter((0..round % 100).map(|_| table.take().unwrap()));
                    taken
                        .iter()
                        .for_each(|(_, item)| assert_eq!(item.0[1].swap(thread, Relaxed), 0));
                    for (index, item) in taken {
                        assert_eq!(item.0[1].swap(0, Relaxed), thread);
                        table.give_back(index);
                    }
                }
            });
        }
    });
    assert!(USAGE.len.load(Relaxed) <= 400 && table.in_use() == 0);
}
