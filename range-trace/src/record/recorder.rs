//! The recorder's backend: each thread appends to a log of its own.

use super::chunk::{Chunk, Step};
use super::log::Log;
use super::session::{self, Session};
use crate::lock::lock;
use crate::thread_number::thread_number;
use range_core::backend::{Backend, Kind, Metadata, Token, Values};
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Instant;
use std::{panic, thread};

/// A thread's way into a session.
struct Handle {
    session: Arc<Session>,
    log: Arc<Log>,
}

thread_local! {
    static HANDLE: RefCell<Option<Handle>> = const { RefCell::new(None) };
}

impl Handle {
    #[cold]
    fn new(is_named: bool) -> Option<Self> {
        let session = session::active()?;
        let name = is_named.then(|| {
            // `current` panics in the very last moments of a thread, and can't be asked first.
            let name = panic::catch_unwind(|| thread::current().name().map(String::from));
            name.ok().flatten().unwrap_or_else(|| format!("thread {}", thread_number()))
        });
        let log = Arc::new(Log::new(thread_number(), name));
        lock(&session.new_logs).push(log.clone());
        Some(Self { session, log })
    }

    #[inline(always)]
    fn is_current(&self) -> bool {
        self.session.id == session::active_id()
    }
}

/// Does nothing between recordings.
#[inline(never)]
fn append(text_len: usize, event: &dyn Fn(&mut Chunk)) {
    let append = |handle: &Handle| handle.log.append(&handle.session.pool, text_len, event);
    let usual = HANDLE.try_with(|handle| {
        let mut handle = handle.try_borrow_mut().ok()?;
        if !handle.as_ref().is_some_and(Handle::is_current) {
            *handle = Handle::new(true);
        }
        handle.as_ref().map(append)
    });
    // In the destructor of another thread-local, each event gets a log to itself.
    if usual.is_err()
        && let Some(handle) = Handle::new(false)
    {
        append(&handle);
    }
}

#[inline(never)]
fn append_with_values(step: Step, values: &Values<'_>) {
    append(values.text_len(), &|chunk| {
        chunk.details(values);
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
        append(0, &|chunk| chunk.step(step, ended.unwrap_or_else(Instant::now)));
    }
    let quick = HANDLE.try_with(move |handle| {
        let handle = handle.try_borrow_mut().ok()?;
        let handle = handle.as_ref().filter(|handle| handle.is_current())?;
        handle.log.try_step(step)
    });
    if quick != Ok(Some(())) {
        slowly(step());
    }
}

#[inline(never)]
fn start(site: &'static Metadata, values: &Values<'_>) -> u64 {
    // Take the id after joining the session, so that it exceeds the session's own. The writer
    // ignores ends with lower ids, such as the zero of a range that joined none.
    let id = Cell::new(0);
    append(values.text_len(), &|chunk| {
        id.set(session::next_id());
        chunk.id(id.get());
        chunk.details(values);
        chunk.step(Step::Start(site), Instant::now());
    });
    id.get()
}

#[inline(never)]
fn end(id: u64) {
    let now = Instant::now();
    append(0, &|chunk| {
        chunk.id(id);
        chunk.step(Step::End, now);
    });
}

pub struct Recorder;

pub static RECORDER: Recorder = Recorder;

impl Backend for Recorder {
    type Site = &'static Metadata;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        Some(metadata)
    }

    #[inline]
    fn is_listening(&self) -> bool {
        session::active_id() != 0
    }

    #[inline]
    fn begin(&self, &site: &Self::Site, values: &Values<'_>) -> Token {
        match site.kind() {
            Kind::PushPop if values.is_empty() => append_step(move || Step::Push(site)),
            Kind::PushPop => append_with_values(Step::Push(site), values),
            _ => return Token(start(site, values)),
        }
        Token::default()
    }

    #[inline]
    fn end(&self, site: &Self::Site, Token(id): Token) {
        match site.kind() {
            Kind::PushPop => append_step(|| Step::Pop),
            _ => end(id),
        }
    }

    fn mark(&self, &site: &Self::Site, values: &Values<'_>) {
        append_with_values(Step::Mark(site), values);
    }

    fn forked(&self) {
        session::disown();
    }
}
