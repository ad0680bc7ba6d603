//! Hands the queue to the listeners, and makes threads wait if it is full.
//!
//! The lock of the listeners is held for long, and comes first. That of the queue is held only to
//! copy words. A thread's first event takes neither.

use super::buffer::Buffer;
use super::clock::CLOCK;
use super::decoder::Decoder;
use super::inside::Inside;
use super::listener::Listener;
use super::queue::{Batch, Member, Queue};
use crate::event::{Sink, Thread, WAIT};
use crate::lock::{ForkSafe, lock};
use crate::pipeline::Pipeline;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem};

/// With a queue of this many words, threads wait for a writer. The batch that it is writing is as large.
const FULL: usize = 7_000_000 / 8;
/// With this many, they wake it.
const WORTH_WAKING: usize = FULL / 4;
/// With this many and no writer, they add the events up themselves, while those are in the cache.
const WORTH_ADDING_UP: usize = 4096;

/// The most that a killed process loses, while the writer keeps up.
const PERIOD: Duration = Duration::from_millis(50);

static HUB: ForkSafe<&Hub> = ForkSafe::new();

/// Whether the hub of this process has any listener.
pub static IS_LISTENING: AtomicBool = AtomicBool::new(false);

pub struct Hub {
    /// The path of the recording that `record` has begun.
    pub claim: Mutex<Option<PathBuf>>,
    listeners: Mutex<Listeners>,
    queue: Mutex<Queue>,
    newcomers: Sender<Member>,
    spare_buffers: Mutex<Vec<&'static Buffer>>,
    has_work: Condvar,
    has_room: Condvar,
}

#[derive(Default)]
pub struct Listeners {
    pub all: Vec<Listener>,
    /// The results of the recordings that were finished for their owners, by their ids.
    pub closed: BTreeMap<u64, io::Result<Pipeline>>,
    decoder: Decoder,
    batch: Batch,
}

impl Hub {
    pub fn get() -> &'static Self {
        HUB.lock().get_or_insert_with(|| Box::leak(Box::new(Self::new())))
    }

    fn new() -> Self {
        let ((newcomers, receiver), mut listeners) = (mpsc::channel(), Listeners::default());
        listeners.decoder.add_site(*WAIT);
        let (listeners, queue) = (Mutex::new(listeners), Mutex::new(Queue::new(receiver)));
        let (claim, spare_buffers, has_work, has_room) = Default::default();
        Self { claim, listeners, queue, newcomers, spare_buffers, has_work, has_room }
    }

    /// The child of a `fork` leaves the parent's hub behind, since any of its locks may be held.
    pub fn forked() {
        HUB.forked();
        *HUB.lock() = None;
        IS_LISTENING.store(false, Relaxed);
    }

    pub fn queue(&self) -> MutexGuard<'_, Queue> {
        let mut queue = lock(&self.queue);
        queue.admit_newcomers();
        queue
    }

    /// Gives a thread its buffer.
    pub fn join(&self, thread: Thread) -> &'static Buffer {
        let spare = lock(&self.spare_buffers).pop();
        let buffer = spare.unwrap_or_else(Buffer::fresh);
        self.newcomers.send((thread, buffer)).expect("the queue is never dropped");
        buffer
    }

    /// Takes the buffer back from a thread that is ending.
    pub fn leave(&self, number: u64, buffer: &'static Buffer) {
        let mut queue = self.queue();
        queue.leave(number, buffer);
        self.make_room(queue);
        lock(&self.spare_buffers).push(buffer);
    }

    /// Calls `work` once the listeners have had every event up to the ticks that it gets.
    pub fn up_to_date<R>(&self, work: impl FnOnce(&mut Listeners, u64) -> R) -> R {
        let _inside = Inside::enter();
        let mut listeners = lock(&self.listeners);
        let mut queue = self.queue();
        let ticks = CLOCK.raw();
        queue.collect();
        self.hand_over(&mut listeners, queue);
        let result = work(&mut listeners, ticks);
        IS_LISTENING.store(!listeners.all.is_empty(), Relaxed);
        result
    }

    /// Frees what only writers need, and what only listeners do, if there are none.
    pub fn tidy(&self) {
        let (mut listeners, mut queue) = (lock(&self.listeners), self.queue());
        if queue.writers == 0 {
            queue.batch.words.shrink_to_fit();
            listeners.batch.words.shrink_to_fit();
        }
        if listeners.all.is_empty() {
            queue.early_names.clear();
        }
    }

    /// Adds the listener that `new` makes for the living threads, and gives its id.
    pub fn add(&self, new: impl FnOnce(&[Thread]) -> Listener) -> u64 {
        self.up_to_date(|listeners, _| {
            let threads = Vec::from_iter(self.queue().members().cloned());
            let listener = new(&threads);
            let id = listener.id;
            listeners.all.push(listener);
            id
        })
    }

    fn hand_over(&self, listeners: &mut Listeners, mut queue: MutexGuard<'_, Queue>) {
        let Listeners { all, decoder, batch, .. } = listeners;
        mem::swap(batch, &mut queue.batch);
        if queue.writers > 0 || batch.words.len() >= FULL {
            self.has_room.notify_all();
        }
        drop(queue);
        batch.sites.drain(..).for_each(|site| decoder.add_site(site));
        for thread in batch.threads.drain(..) {
            all.iter_mut().for_each(|listener| listener.pipeline.thread(&thread));
        }
        all.iter_mut().for_each(|listener| decoder.read(&batch.words, listener));
        batch.words.clear();
        batch.has_woken = false;
    }

    /// Keeps the queue from growing. If that held this thread up, gives the ticks when it began to.
    pub fn make_room(&self, mut queue: MutexGuard<'_, Queue>) -> Option<u64> {
        let (length, began) = (queue.batch.words.len(), CLOCK.raw());
        if queue.writers > 0 {
            if length >= WORTH_WAKING && !mem::replace(&mut queue.batch.has_woken, true) {
                self.has_work.notify_all();
            }
            if length < FULL {
                return None;
            }
            let is_full = |queue: &mut Queue| queue.writers > 0 && queue.batch.words.len() >= FULL;
            drop(self.has_room.wait_while(queue, is_full));
            return Some(began);
        }
        drop(queue);
        let mut listeners = match length {
            ..WORTH_ADDING_UP => return None,
            // If another thread is at it, this one can go on.
            WORTH_ADDING_UP..WORTH_WAKING => self.listeners.try_lock().ok()?,
            _ => lock(&self.listeners),
        };
        self.hand_over(&mut listeners, self.queue());
        Some(began)
    }

    /// Gets ready for a thread that calls [`write`](Self::write).
    pub fn add_writer(&self) {
        let _inside = Inside::enter();
        let mut listeners = lock(&self.listeners);
        let mut queue = self.queue();
        queue.writers += 1;
        for words in [&mut listeners.batch.words, &mut queue.batch.words] {
            // A page that marked code is the first to touch costs it more than the ranges on it do.
            let length = words.len();
            words.reserve_exact((FULL + FULL / 16).saturating_sub(length));
            words.resize(length.max(2 * WORTH_WAKING), 1);
            words.truncate(length);
        }
    }

    pub fn remove_writer(&self) {
        self.queue().writers -= 1;
        self.has_room.notify_all();
        self.has_work.notify_all();
    }

    /// Empties the queue and writes the files, until `stop` is set and a writer is removed.
    pub fn write(&self, stop: &AtomicBool) {
        loop {
            let is_idle = |queue: &mut Queue| !queue.batch.has_woken && !stop.load(Relaxed);
            let waited = self.has_work.wait_timeout_while(self.queue(), PERIOD, is_idle);
            drop(waited.unwrap_or_else(PoisonError::into_inner));
            if stop.load(Relaxed) {
                return;
            }
            self.up_to_date(|listeners, ticks| {
                for listener in
                    listeners.all.iter_mut().filter(|listener| listener.pipeline.has_file())
                {
                    listener.flush(ticks);
                }
            });
        }
    }
}

/// Finishes every recording of this process.
#[cfg(any(unix, windows))]
pub fn close_files(mut failed: impl FnMut(&io::Error)) {
    if IS_LISTENING.load(Relaxed) {
        Hub::get().up_to_date(|Listeners { all, closed, .. }, ticks| {
            for listener in all.extract_if(.., |listener| listener.pipeline.has_file()) {
                closed.insert(listener.id, listener.finish(ticks).inspect_err(&mut failed));
            }
        });
    }
}
