//! The chunks of one recording, which bound its memory.

use super::chunk::Chunk;
use crate::lock::lock;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// 15 MB in all.
const CHUNKS: usize = 192;

/// Enough for a burst of 100,000 ranges, which the writer is not woken for.
const BURST: usize = 112;

pub struct Pool {
    /// `None` once the recording has ended.
    free: Mutex<Option<Vec<Chunk>>>,
    returned: Condvar,
    running_low: Condvar,
}

impl Pool {
    pub fn new() -> Self {
        let mut free: Vec<_> = std::iter::repeat_with(Chunk::new).take(CHUNKS).collect();
        free.iter_mut().rev().take(BURST).for_each(Chunk::touch);
        Self { free: Mutex::new(Some(free)), returned: Condvar::new(), running_low: Condvar::new() }
    }

    /// Waits for a free chunk. `None` means that the recording has ended.
    pub fn take(&self) -> Option<Chunk> {
        let free = self
            .returned
            .wait_while(lock(&self.free), |free| free.as_ref().is_some_and(Vec::is_empty));
        let mut free = free.unwrap_or_else(PoisonError::into_inner);
        let chunk = free.as_mut()?.pop();
        if !has_plenty(&mut free) {
            self.running_low.notify_one();
        }
        chunk
    }

    pub fn put_back(&self, chunk: Chunk) {
        if let Some(free) = &mut *lock(&self.free) {
            free.push(chunk);
        }
        self.returned.notify_one();
    }

    /// Sleeps until the chunks run low, for `at_most`. Says whether the recording goes on.
    pub fn wait_for_work(&self, at_most: Duration) -> bool {
        let free = self.running_low.wait_timeout_while(lock(&self.free), at_most, has_plenty);
        free.unwrap_or_else(PoisonError::into_inner).0.is_some()
    }

    pub fn close(&self) {
        *lock(&self.free) = None;
        self.returned.notify_all();
        self.running_low.notify_all();
    }
}

fn has_plenty(free: &mut Option<Vec<Chunk>>) -> bool {
    free.as_ref().is_some_and(|free| free.len() > CHUNKS - BURST)
}
