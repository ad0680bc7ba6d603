//! A collector's view of one thread.

use crate::log::WORDS;
use crate::memory::{Memory, Thread};
use crate::node::{Node, Position};
use std::sync::atomic::Ordering::{Acquire, Relaxed};

/// Reads one thread's log and paths. The [crate documentation](crate) has an example.
pub struct Cursor {
    memory: &'static Memory,
    index: u32,
    thread: &'static Thread,
    /// The chunk that the cursor has come to, its place in that chunk, and how many words it has
    /// read in all.
    chunk: u32,
    at: usize,
    read: u64,
    is_at_end: bool,
}

impl Cursor {
    /// The cursor of a thread that no cursor has been made for yet, if there is such a thread.
    pub fn of_new_thread(memory: &'static Memory) -> Option<Self> {
        let (index, thread) = memory.new_threads.pop(&memory.threads)?;
        let chunk = thread.log.first.load(Relaxed);
        Some(Self { memory, index, thread, chunk, at: 0, read: 0, is_at_end: false })
    }

    /// The memory that the thread is in.
    #[inline]
    #[must_use]
    pub fn memory(&self) -> &'static Memory {
        self.memory
    }

    /// What [`Host::join`](crate::Host::join) numbered the thread.
    #[must_use]
    pub fn number(&self) -> u64 {
        self.thread.number.load(Relaxed)
    }

    /// The path that the thread is in now. The `bool` is `true` if the thread is just entering the
    /// call, so that the node's count is one short.
    #[must_use]
    pub fn position(&self) -> (Position, bool) {
        self.thread.paths.sample(&self.memory.nodes)
    }

    /// The ticks from which the thread has to be sampled, if it counts calls.
    #[must_use]
    pub fn counts_since(&self) -> Option<u64> {
        Some(self.thread.counts_since.load(Relaxed)).filter(|&ticks| ticks != 0)
    }

    /// The paths that have ever been counted, the latest first.
    pub fn counted_nodes(&self) -> impl Iterator<Item = &'static Node> + use<> {
        self.thread.paths.counted_nodes(&self.memory.nodes)
    }

    /// Makes every path timed, until the thread reviews it again. The thread then needs no
    /// sampling, once it has left the counted calls that it is in.
    pub fn time_again(&self) {
        self.thread.counts_since.store(0, Relaxed);
        self.counted_nodes().for_each(Node::time_again);
    }

    /// Adds the new events to `words`, and gives back the chunks that it is done with.
    pub fn read(&mut self, words: &mut Vec<u64>) {
        if self.is_at_end {
            return;
        }
        self.is_at_end = self.thread.has_ended.load(Acquire);
        let published = self.thread.log.published.load(Acquire);
        while self.read < published {
            let chunk = self.memory.chunks.get(self.chunk).expect("the words are published");
            if self.at == WORDS {
                self.memory.give_back(std::mem::replace(&mut self.chunk, chunk.next.load(Relaxed)));
                self.at = 0;
                continue;
            }
            let count = (published - self.read).min((WORDS - self.at) as u64) as usize;
            words.extend(chunk.words[self.at..][..count].iter().map(|word| word.load(Relaxed)));
            self.at += count;
            self.read += count as u64;
        }
        if self.is_at_end {
            self.memory.give_back(self.chunk);
        }
    }

    /// Whether the thread has ended, and every word has been read.
    #[must_use]
    pub fn is_at_end(&self) -> bool {
        self.is_at_end
    }

    /// Lets a new thread reuse this one's memory, if this one [has ended](Self::is_at_end).
    pub fn release(self) {
        if self.is_at_end {
            self.thread.paths.clear(&self.memory.nodes);
            self.memory.threads.give_back(self.index);
        }
    }
}
