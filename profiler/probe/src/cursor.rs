//! A collector's view of one thread.

use crate::log::WORDS;
use crate::memory::{Memory, Thread};
use crate::node::{Node, Position};
use crate::shared::{MAX_WORDS, ProcessId};
use crate::words;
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
    is_broken: bool,
}

impl Cursor {
    /// The cursor of a thread that no cursor has been made for yet, if there is such a thread.
    pub fn of_new_thread(memory: &'static Memory) -> Option<Self> {
        let (index, thread) = memory.header.new_threads.pop(&memory.threads)?;
        let chunk = thread.log.first.load(Relaxed) as u32;
        Some(Self {
            memory,
            index,
            thread,
            chunk,
            at: 0,
            read: 0,
            is_at_end: false,
            is_broken: false,
        })
    }

    /// The thread's place in the memory, which no other thread has until [`release`](Self::release).
    #[must_use]
    pub fn index(&self) -> u32 {
        self.index
    }

    /// The thread's process if the memory is shared, and the ticks of the thread's first range.
    #[must_use]
    pub fn origin(&self) -> (ProcessId, u64) {
        let [serial, pid, about] = self.thread.process.each_ref().map(|word| word.load(Relaxed));
        (ProcessId { serial, pid, about }, self.thread.joined_at.load(Relaxed))
    }

    /// Whether the thread has ended. Its log may still have words to read.
    #[must_use]
    pub fn has_ended(&self) -> bool {
        self.thread.has_ended.load(Acquire) || self.thread.lifeline.is_cut()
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

    /// The paths that have ever counted a call or an allocation, the latest first.
    pub fn counted_nodes(&self) -> impl Iterator<Item = &'static Node> + use<> {
        self.thread.paths.counted_nodes(&self.memory.nodes)
    }

    /// Makes every path timed, until the thread reviews it again. The thread then needs no
    /// sampling, once it has left the counted calls that it is in.
    pub fn time_again(&self) {
        self.thread.counts_since.store(0, Relaxed);
        self.counted_nodes().for_each(Node::time_again);
    }

    /// Adds the new events to `words`, and gives back the chunks that it is done with. Call it inside
    /// [`Memory::make_room`].
    ///
    /// Returns `false` if it has just found the log to be broken, which can happen only in shared
    /// memory. It then adds only whole events, and never reads that log again. No event may be later
    /// than what `now` gives.
    pub fn read(&mut self, words: &mut Vec<u64>, now: impl FnOnce() -> u64) -> bool {
        self.thread.pace.end_run();
        let was_at_end = self.is_at_end;
        self.is_at_end |= self.has_ended();
        if was_at_end || self.is_broken {
            return true;
        }
        let start = words.len();
        self.is_broken = self.copy(words).is_none();
        if self.memory.is_shared {
            let end = start + words::whole_events(&words[start..], now());
            self.is_broken |= end < words.len();
            words.truncate(end);
        }
        if self.is_at_end && !self.is_broken {
            self.memory.chunks.give_back(self.chunk);
        }
        !self.is_broken
    }

    fn copy(&mut self, words: &mut Vec<u64>) -> Option<()> {
        let published = self.thread.log.published.load(Acquire);
        let total = published.checked_sub(self.read)?.saturating_add(words.len() as u64);
        (!self.memory.is_shared || total <= 2 * MAX_WORDS).then_some(())?;
        while self.read < published {
            let chunk = self.memory.chunks.get(self.chunk)?;
            if self.at == WORDS {
                let full = std::mem::replace(&mut self.chunk, chunk.next.load(Relaxed));
                self.memory.chunks.give_back(full);
                self.at = 0;
                continue;
            }
            let count = (published - self.read).min((WORDS - self.at) as u64) as usize;
            words.extend(chunk.words[self.at..][..count].iter().map(|word| word.load(Relaxed)));
            self.at += count;
            self.read += count as u64;
        }
        Some(())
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
            self.thread.lifeline.reset();
            self.memory.threads.give_back(self.index);
        }
    }
}
