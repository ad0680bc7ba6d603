//! One thread's events, in a chain of chunks. Only that thread writes, and only the collector reads.

use super::pool::{Chunk, Linked, Pool, WORDS};
use super::sampler::Sampler;
use super::words::Body;
use range_backend::support::atomic_ref::AtomicRef;
use range_backend::support::guards::ErrnoGuard;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// It shares no cache line with another.
#[repr(align(128))]
pub struct Log {
    /// How many words belong to whole events.
    published: AtomicU64,
    /// The chunk that is being written, and how many words that has.
    chunk: AtomicRef<Chunk>,
    used: AtomicUsize,
    /// The ticks of the last event.
    pub latest: AtomicU64,
    /// How many push/pop ranges it has had.
    pub pushes: AtomicU64,
    /// Whether the thread has to wait for room, before it begins anything.
    pub must_wait: AtomicBool,
    pub sampler: Sampler,
    pub pool: &'static Pool,
    pub thread_number: AtomicU64,
    first: AtomicRef<Chunk>,
    has_ended: AtomicBool,
    next: AtomicRef<Log>,
}

impl Linked for Log {
    fn link(&self) -> &AtomicRef<Self> {
        &self.next
    }
}

impl Log {
    pub fn new(pool: &'static Pool) -> Self {
        Self {
            published: AtomicU64::new(0),
            chunk: AtomicRef::empty(),
            used: AtomicUsize::new(0),
            latest: AtomicU64::new(0),
            pushes: AtomicU64::new(0),
            must_wait: AtomicBool::new(false),
            sampler: Sampler::new(),
            pool,
            thread_number: AtomicU64::new(0),
            first: AtomicRef::empty(),
            has_ended: AtomicBool::new(false),
            next: AtomicRef::empty(),
        }
    }

    /// Makes a new or spare log that of this thread.
    pub fn open(&self, thread_number: u64) {
        self.thread_number.store(thread_number, Relaxed);
        self.first.set(Some(self.pool.take()));
        self.chunk.set(self.first.get());
        self.used.store(0, Relaxed);
        self.published.store(0, Relaxed);
        self.pushes.store(0, Relaxed);
        self.must_wait.store(self.pool.is_full(), Relaxed);
        self.has_ended.store(false, Relaxed);
    }

    /// The thread will write no more.
    pub fn close(&self) {
        self.pool.add_to_backlog();
        self.has_ended.store(true, Release);
    }

    /// Adds an event that has no values, and gives its ticks.
    #[inline(always)]
    pub fn put(&self, head: u64, ticks: impl FnOnce() -> u64) -> u64 {
        let used = self.used.load(Relaxed);
        let Some([first, second]) =
            self.chunk.get().and_then(|chunk| chunk.words.get(used..used + 2))
        else {
            return self.put_with(&Body::default(), head, ticks);
        };
        self.used.store(used + 2, Relaxed);
        first.store(head, Relaxed);
        let ticks = ticks();
        second.store(ticks, Relaxed);
        self.publish(2, ticks)
    }

    /// Adds an event, and gives its ticks. It asks for those last, so a range doesn't pay for its own values.
    #[inline(never)]
    pub fn put_with(&self, body: &Body<'_>, head: u64, ticks: impl FnOnce() -> u64) -> u64 {
        let mut words = 0;
        let mut put = |word| {
            self.next_word().store(word, Relaxed);
            words += 1;
        };
        body.write(&mut put);
        put(head);
        let last = self.next_word();
        let ticks = ticks();
        last.store(ticks, Relaxed);
        self.publish(words + 1, ticks)
    }

    #[inline(always)]
    fn publish(&self, words: u64, ticks: u64) -> u64 {
        self.latest.store(ticks, Relaxed);
        self.published.store(self.published.load(Relaxed) + words, Release);
        ticks
    }

    #[inline]
    fn next_word(&self) -> &AtomicU64 {
        let used = self.used.load(Relaxed);
        self.used.store(used + 1, Relaxed);
        self.chunk.get().and_then(|chunk| chunk.words.get(used)).unwrap_or_else(|| self.add_chunk())
    }

    #[cold]
    fn add_chunk(&self) -> &AtomicU64 {
        let _errno = ErrnoGuard::save();
        let new = self.pool.take();
        self.chunk.get().inspect(|full| full.next.set(Some(new)));
        self.chunk.set(Some(new));
        self.used.store(1, Relaxed);
        self.must_wait.store(self.pool.add_to_backlog(), Relaxed);
        &new.words[0]
    }
}

/// How far the collector has read a log.
pub struct Cursor {
    pub log: &'static Log,
    chunk: &'static Chunk,
    at: usize,
    read: u64,
    /// Whether its thread has ended, and every word has been read.
    pub is_at_end: bool,
}

impl Cursor {
    pub fn new(log: &'static Log) -> Self {
        Self {
            log,
            chunk: log.first.get().expect("the log is open"),
            at: 0,
            read: 0,
            is_at_end: false,
        }
    }

    /// Adds the new events to `words`, and the chunks that it is done with to `spent`.
    pub fn read(&mut self, words: &mut Vec<u64>, spent: &mut Vec<&'static Chunk>) {
        if self.is_at_end {
            return;
        }
        self.is_at_end = self.log.has_ended.load(Acquire);
        let published = self.log.published.load(Acquire);
        while self.read < published {
            if self.at == WORDS {
                let next = self.chunk.next.get().expect("the words are published");
                spent.push(std::mem::replace(&mut self.chunk, next));
                self.at = 0;
            }
            let count = (published - self.read).min((WORDS - self.at) as u64) as usize;
            words
                .extend(self.chunk.words[self.at..][..count].iter().map(|word| word.load(Relaxed)));
            self.at += count;
            self.read += count as u64;
        }
        spent.extend(self.is_at_end.then_some(self.chunk));
    }
}
