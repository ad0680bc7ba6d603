//! One thread's events that the writer hasn't yet taken.

use super::chunk::{Chunk, Step};
use super::pool::Pool;
use crate::lock::lock;
use std::mem;
use std::sync::Mutex;

pub struct Log {
    pub thread: u64,
    /// `None` in a log that goes on from another of the same thread.
    pub name: Option<String>,
    /// The lock lets the writer take the current chunk from a thread that has gone idle.
    chunks: Mutex<Chunks>,
}

#[derive(Default)]
struct Chunks {
    earlier: Vec<Chunk>,
    current: Chunk,
}

impl Chunks {
    fn replace_current(&mut self, new: Chunk) {
        let old = mem::replace(&mut self.current, new);
        self.earlier.extend((!old.is_empty()).then_some(old));
    }
}

impl Log {
    pub fn new(thread: u64, name: Option<String>) -> Self {
        Self { thread, name, chunks: Mutex::default() }
    }

    /// Adds an event that has `text_len` bytes of text. It may wait for a chunk from `pool`.
    pub fn append(&self, pool: &Pool, text_len: usize, event: &dyn Fn(&mut Chunk)) {
        let mut chunks = lock(&self.chunks);
        if chunks.current.has_room(text_len) {
            return event(&mut chunks.current);
        }
        // Only the writer can free a chunk, and it may need this lock first.
        drop(chunks);
        if let Some(mut chunk) = pool.take() {
            event(&mut chunk);
            lock(&self.chunks).replace_current(chunk);
        }
    }

    /// Adds a step that has no details and happens now, if that takes no wait.
    #[inline(always)]
    pub fn try_step(&self, step: impl FnOnce() -> Step) -> Option<()> {
        self.chunks.try_lock().ok()?.current.try_step(step())
    }

    /// Everything so far, in order.
    pub fn take(&self) -> Vec<Chunk> {
        let mut chunks = lock(&self.chunks);
        chunks.replace_current(Chunk::default());
        chunks.earlier.drain(..).collect()
    }
}
