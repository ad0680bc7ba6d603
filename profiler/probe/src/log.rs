//! One thread's events, in a chain of chunks. Only that thread writes, and only the collector reads.

use crate::table::Item;
use crate::words::{self, Body};
use range_sys::atomic_ref::AtomicRef;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// A chunk is 4 KB, which holds 127 plain ranges.
pub const WORDS: usize = 511;

#[repr(C)]
pub struct Chunk {
    /// The index of the next chunk in the log, or in the list of free chunks.
    pub next: AtomicU32,
    pub words: [AtomicU64; WORDS],
}

// SAFETY: it is made of integers.
unsafe impl Item for Chunk {
    fn link(&self) -> &AtomicU32 {
        &self.next
    }
}

/// Gives a log an empty chunk and its index, when the last chunk is full.
pub trait ChunkSource: Copy {
    fn next_chunk(self) -> (u32, &'static Chunk);
}

/// Its size is the same with pointers of any width, so the collector may be of another target.
#[repr(C)]
pub struct Log {
    /// How many words belong to whole events, and so may be read.
    pub published: AtomicU64,
    /// The ticks of the last event.
    pub latest: AtomicU64,
    pub first: AtomicU64,
    /// The chunk that is being written, and how many words it has. Only the writing thread reads
    /// these.
    chunk: AtomicRef<Chunk>,
    used: AtomicU64,
}

/// Takes the words of a log for which shared memory has no room. Its index is zero, so the collector
/// finds that the log is broken.
pub static NOWHERE: Chunk =
    Chunk { next: AtomicU32::new(0), words: [const { AtomicU64::new(0) }; WORDS] };

impl Log {
    pub fn open(&self, (index, chunk): (u32, &'static Chunk)) {
        self.first.store(index.into(), Relaxed);
        self.chunk.set(Some(chunk));
        self.used.store(0, Relaxed);
        self.published.store(0, Relaxed);
    }

    /// Adds an event that has no values, and gives its ticks.
    #[inline(always)]
    pub fn put(&self, header: u64, ticks: impl FnOnce() -> u64, source: impl ChunkSource) -> u64 {
        let used = self.used.load(Relaxed) as usize;
        let Some([first, second]) =
            self.chunk.get().and_then(|chunk| chunk.words.get(used..used + 2))
        else {
            return self.put_with(&Body::default(), header, ticks, source);
        };
        self.used.store(used as u64 + 2, Relaxed);
        first.store(header, Relaxed);
        let ticks = ticks();
        second.store(ticks, Relaxed);
        self.publish(2, ticks)
    }

    /// Adds an event whose only value is an id, such as a poll, and gives its ticks.
    #[inline(always)]
    pub fn put_with_id(
        &self,
        id: u64,
        header: u64,
        ticks: impl FnOnce() -> u64,
        source: impl ChunkSource,
    ) -> u64 {
        let used = self.used.load(Relaxed) as usize;
        let Some([first, second, third]) =
            self.chunk.get().and_then(|chunk| chunk.words.get(used..used + 3))
        else {
            return self.put_with(&Body { id, ..Body::default() }, header, ticks, source);
        };
        self.used.store(used as u64 + 3, Relaxed);
        first.store(words::header(words::ID, id), Relaxed);
        second.store(header, Relaxed);
        let ticks = ticks();
        third.store(ticks, Relaxed);
        self.publish(3, ticks)
    }

    /// Adds an event, and gives its ticks. It reads the clock last, so that a range's time doesn't
    /// include the writing of its values.
    #[inline(never)]
    pub fn put_with(
        &self,
        body: &Body<'_>,
        header: u64,
        ticks: impl FnOnce() -> u64,
        source: impl ChunkSource,
    ) -> u64 {
        let (mut words, used) = (0, self.used.load(Relaxed) as usize);
        let mut free = self.chunk.get().map_or(&[][..], |chunk| &chunk.words[used..]).iter();
        let mut next_word = || {
            words += 1;
            free.next().unwrap_or_else(|| {
                free = self.add_chunk(source).words.iter();
                free.next().expect("a chunk has words")
            })
        };
        body.write(&mut |word| next_word().store(word, Relaxed));
        next_word().store(header, Relaxed);
        let last = next_word();
        self.used.store((WORDS - free.len()) as u64, Relaxed);
        let ticks = ticks();
        last.store(ticks, Relaxed);
        self.publish(words, ticks)
    }

    #[inline(always)]
    fn publish(&self, words: u64, ticks: u64) -> u64 {
        self.latest.store(ticks, Relaxed);
        self.published.store(self.published.load(Relaxed) + words, Release);
        ticks
    }

    #[cold]
    fn add_chunk(&self, source: impl ChunkSource) -> &'static Chunk {
        let (index, new) = source.next_chunk();
        self.chunk.get().inspect(|full| full.next.store(index, Relaxed));
        self.chunk.set(Some(new));
        new
    }
}
