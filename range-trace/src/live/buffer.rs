//! One thread's latest events.
//!
//! Only that thread writes, with no lock. Any thread that has the queue's lock may read.

use super::words::Body;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// 4 KB, which holds 128 plain ranges.
const WORDS: usize = 512;

/// It shares no cache line with another.
#[repr(align(128))]
pub struct Buffer {
    /// How many words belong to whole events.
    published: AtomicUsize,
    /// How many of those the queue has taken.
    taken: AtomicUsize,
    words: [AtomicU64; WORDS],
}

impl Buffer {
    pub const fn new() -> Self {
        let words = [const { AtomicU64::new(0) }; WORDS];
        Self { published: AtomicUsize::new(0), taken: AtomicUsize::new(0), words }
    }

    /// A buffer that no thread has had.
    ///
    /// The first ones come from a static, whose pages take no memory until they are used. A heap that
    /// grows for each of a thousand new threads makes them wait for each other, for milliseconds.
    pub fn fresh() -> &'static Self {
        const STOCK: usize = if cfg!(target_family = "wasm") { 1 } else { 1024 };
        static BUFFERS: [Buffer; STOCK] = [const { Buffer::new() }; STOCK];
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        BUFFERS.get(NEXT.fetch_add(1, Relaxed)).unwrap_or_else(|| Box::leak(Box::new(Self::new())))
    }

    /// Adds an event with no values. Returns `false` if there is no room.
    #[inline]
    pub fn put(&self, head: u64, ticks: u64) -> bool {
        self.complete(self.published.load(Relaxed), head, ticks)
    }

    /// Adds an event, and asks for its ticks last. Returns `false` if there is no room.
    #[inline]
    pub fn put_with(&self, body: &Body<'_>, head: u64, ticks: impl FnOnce() -> u64) -> bool {
        let mut at = self.published.load(Relaxed);
        body.write(&mut |word| {
            self.words.get(at).inspect(|place| place.store(word, Relaxed));
            at += 1;
        });
        self.complete(at, head, ticks())
    }

    #[inline]
    fn complete(&self, at: usize, head: u64, ticks: u64) -> bool {
        if at >= WORDS - 1 {
            return false;
        }
        self.words[at].store(head, Relaxed);
        self.words[at + 1].store(ticks, Relaxed);
        self.published.store(at + 2, Release);
        true
    }

    /// The words that have not been taken before.
    pub fn take(&self) -> impl ExactSizeIterator<Item = u64> {
        let published = self.published.load(Acquire);
        let taken = self.taken.swap(published, Relaxed);
        self.words[taken..published].iter().map(|word| word.load(Relaxed))
    }

    /// Only for the thread that writes, after `take` and under the same lock.
    pub fn clear(&self) {
        self.published.store(0, Relaxed);
        self.taken.store(0, Relaxed);
    }
}
