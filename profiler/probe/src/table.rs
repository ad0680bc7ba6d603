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
/// All zeros has to be a valid value of the type.
pub unsafe trait Item: Sync + 'static {
    /// The index of the next item, while this one is in a [`List`].
    fn link(&self) -> &AtomicU32;
}

/// Items are numbered from 1, so that 0 can stand for none. Their memory is never freed.
#[repr(C)]
pub struct Table<T> {
    segments: [AtomicPtr<T>; SEGMENTS],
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
    pub const fn new() -> Self {
        let segments = [const { AtomicPtr::new(ptr::null_mut()) }; SEGMENTS];
        Self { segments, len: AtomicU32::new(0), in_use: AtomicU32::new(0), free: List::new() }
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&'static T> {
        let (segment, offset) = locate(index);
        let start = self.segments[segment].load(Acquire);
        // SAFETY: a segment is zeroed, lives for ever, and has room for every offset that `locate` gives.
        (index != 0 && !start.is_null()).then(|| unsafe { &*start.add(offset) })
    }

    /// Gives an item and its index. A reused item is as it was left, and a new one is all zeros.
    pub fn take(&self) -> (u32, &'static T) {
        self.in_use.fetch_add(1, Relaxed);
        self.free.pop(self).unwrap_or_else(|| self.add())
    }

    fn add(&self) -> (u32, &'static T) {
        let index = self.len.fetch_add(1, Relaxed) + 1;
        if self.get(index).is_none() {
            let segment = locate(index).0;
            let new = arena::new_chunks(size_of::<T>() * (FIRST << segment) as usize).cast();
            // A thread that loses this race has wasted only address space, as its segment's pages
            // are never touched.
            _ = self.segments[segment].compare_exchange(ptr::null_mut(), new, AcqRel, Acquire);
        }
        (index, self.get(index).expect("its segment has just been made"))
    }

    pub fn give_back(&self, index: u32) {
        self.free.push(index, self);
        self.in_use.fetch_sub(1, Relaxed);
    }

    pub fn in_use(&self) -> u32 {
        self.in_use.load(Relaxed)
    }
}

/// A lock-free stack of a table's items. The low half is the index of the top item. The high half
/// counts the changes, so that a `pop` notices if the same item has left and come back meanwhile.
#[repr(C)]
pub struct List(AtomicU64);

impl List {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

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

    let table = &Table::<Owned>::new();
    std::thread::scope(|scope| {
        for thread in 1..=4 {
            scope.spawn(move || {
                for round in 0..2000 {
                    let taken = Vec::from_iter((0..round % 100).map(|_| table.take()));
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
    assert!(table.len.load(Relaxed) <= 400 && table.in_use() == 0);
}
