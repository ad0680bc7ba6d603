//! The recorder's backend: each thread appends to a log of its own.

use super::chunk::{Chunk, Step};
use super::session::{self, Session, lock};
use range_core::backend::{Backend, Label, Range};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{panic, thread};

pub struct Log {
    pub thread: u64,
    /// `None` in a log that goes on from another of the same thread.
    pub name: Option<String>,
    /// The last is being filled. The lock lets the writer take it from a thread that has gone idle.
    pub chunks: Mutex<Vec<Chunk>>,
}

/// A thread's way into a session.
struct Handle {
    session: Arc<Session>,
    log: Arc<Log>,
}

thread_local! {
    static HANDLE: RefCell<Option<Handle>> = const { RefCell::new(None) };
    /// The thread's number, or zero. It has no destructor, so it outlasts `HANDLE`.
    static NUMBER: Cell<u64> = const { Cell::new(0) };
}

impl Handle {
    #[cold]
    fn new(is_named: bool) -> Option<Self> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
        let session = session::active()?;
        if NUMBER.get() == 0 {
            NUMBER.set(NEXT_NUMBER.fetch_add(1, Relaxed));
        }
        let name = is_named.then(|| {
            // `current` panics in the very last moments of a thread, and can't be asked first.
            let name = panic::catch_unwind(|| thread::current().name().map(String::from));
            name.ok().flatten().unwrap_or_else(|| format!("thread {}", NUMBER.get()))
        });
        let log = Arc::new(Log { thread: NUMBER.get(), name, chunks: Mutex::default() });
        lock(&session.new_logs).push(log.clone());
        Some(Self { session, log })
    }

    #[inline(always)]
    fn append(&self, event: &impl Fn(&mut Chunk)) {
        if let Some(chunk) = lock(&self.log.chunks).last_mut()
            && chunk.has_room()
        {
            return event(chunk);
        }
        self.append_to_new_chunk(event);
    }

    /// The log must not be locked meanwhile: only the writer can free a chunk.
    #[cold]
    fn append_to_new_chunk(&self, event: &dyn Fn(&mut Chunk)) {
        if let Some(mut chunk) = self.session.pool.take() {
            event(&mut chunk);
            lock(&self.log.chunks).push(chunk);
        }
    }
}

/// Does nothing between recordings.
#[inline(always)]
fn append(event: impl Fn(&mut Chunk)) {
    let usual = HANDLE.try_with(|handle| {
        let mut handle = handle.try_borrow_mut().ok()?;
        if handle.as_ref().is_none_or(|handle| handle.session.id != session::active_id()) {
            *handle = Handle::new(true);
        }
        handle.as_ref().map(|handle| handle.append(&event))
    });
    // In the destructor of another thread-local, each event gets a log to itself.
    if usual.is_err()
        && let Some(handle) = Handle::new(false)
    {
        handle.append_to_new_chunk(&event);
    }
}

pub struct Recorder;

// A range's clock is read last when it opens and first when it closes, to leave our own time out.
impl Backend for Recorder {
    fn wants(&self) -> bool {
        session::active_id() != 0
    }

    fn push(&self, range: &Range<'_>) {
        append(|chunk| {
            chunk.details(range);
            chunk.step(Step::Push(range.label), Instant::now());
        });
    }

    fn pop(&self, _: &'static Label) {
        let now = Instant::now();
        append(|chunk| chunk.step(Step::Pop, now));
    }

    fn start(&self, range: &Range<'_>) -> u64 {
        // Drawn inside, the id is above that of the session that gets it. Zero is in none.
        let id = Cell::new(0);
        append(|chunk| {
            id.set(session::next_id());
            chunk.id(id.get());
            chunk.details(range);
            chunk.step(Step::Start(range.label), Instant::now());
        });
        id.get()
    }

    fn end(&self, _: &'static Label, id: u64) {
        let now = Instant::now();
        append(|chunk| {
            chunk.id(id);
            chunk.step(Step::End, now);
        });
    }

    fn mark(&self, range: &Range<'_>) {
        append(|chunk| {
            chunk.details(range);
            chunk.step(Step::Mark(range.label), Instant::now());
        });
    }

    fn forked(&self) {
        session::disown();
    }
}
