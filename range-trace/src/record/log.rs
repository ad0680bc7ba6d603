//! The recorder's backend: each thread appends to a log of its own.

use super::chunk::{Chunk, Step};
use super::session::{self, Session, lock};
use range_core::backend::{Backend, Label, Range};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{mem, panic, thread};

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
    /// Everything so far, in order.
    pub fn take(&self) -> Vec<Chunk> {
        let mut chunks = lock(&self.chunks);
        chunks.replace_current(Chunk::default());
        chunks.earlier.drain(..).collect()
    }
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
    fn is_current(&self) -> bool {
        self.session.id == session::active_id()
    }

    fn append(&self, event: &dyn Fn(&mut Chunk)) {
        let mut chunks = lock(&self.log.chunks);
        if chunks.current.has_room() {
            return event(&mut chunks.current);
        }
        // Only the writer can free a chunk, and it may need this lock first.
        drop(chunks);
        if let Some(mut chunk) = self.session.pool.take() {
            event(&mut chunk);
            lock(&self.log.chunks).replace_current(chunk);
        }
    }
}

/// Does nothing between recordings.
#[inline(never)]
fn append(event: &dyn Fn(&mut Chunk)) {
    let usual = HANDLE.try_with(|handle| {
        let mut handle = handle.try_borrow_mut().ok()?;
        if !handle.as_ref().is_some_and(Handle::is_current) {
            *handle = Handle::new(true);
        }
        handle.as_ref().map(|handle| handle.append(event))
    });
    // In the destructor of another thread-local, each event gets a log to itself.
    if usual.is_err()
        && let Some(handle) = Handle::new(false)
    {
        handle.append(event);
    }
}

#[inline(never)]
fn append_range(range: &Range<'_>, step: Step) {
    append(&|chunk| {
        chunk.details(range);
        chunk.step(step, Instant::now());
    });
}

/// For a step with no details, which nearly always finds everything ready. With a
/// closure for the step, each caller gets a copy of its own, which the optimizer inlines.
#[inline(always)]
fn append_step(step: impl Fn() -> Step + Copy) {
    #[cold]
    fn slowly(step: Step) {
        // A wait for the writer stays outside the range.
        let ended = matches!(step, Step::Pop).then(Instant::now);
        append(&|chunk| chunk.step(step, ended.unwrap_or_else(Instant::now)));
    }
    let quick = HANDLE.try_with(move |handle| {
        let handle = handle.try_borrow_mut().ok()?;
        let handle = handle.as_ref().filter(|handle| handle.is_current())?;
        handle.log.chunks.try_lock().ok()?.current.try_step(step())
    });
    if quick != Ok(Some(())) {
        slowly(step());
    }
}

pub struct Recorder;

impl Backend for Recorder {
    fn wants(&self) -> bool {
        session::active_id() != 0
    }

    fn push(&self, range: &Range<'_>) {
        let label = range.label;
        if range.is_plain() {
            append_step(move || Step::Push(label));
        } else {
            append_range(range, Step::Push(label));
        }
    }

    fn pop(&self, _: &'static Label) {
        append_step(|| Step::Pop);
    }

    fn start(&self, range: &Range<'_>) -> u64 {
        // Drawn inside, the id is above that of the session that gets it. Zero is in none.
        let id = Cell::new(0);
        append(&|chunk| {
            id.set(session::next_id());
            chunk.id(id.get());
            chunk.details(range);
            chunk.step(Step::Start(range.label), Instant::now());
        });
        id.get()
    }

    fn end(&self, _: &'static Label, id: u64) {
        let now = Instant::now();
        append(&|chunk| {
            chunk.id(id);
            chunk.step(Step::End, now);
        });
    }

    fn mark(&self, range: &Range<'_>) {
        append_range(range, Step::Mark(range.label));
    }

    fn forked(&self) {
        session::disown();
    }
}
