//! What each thread knows of its own place in the probe's memory.

use crate::memory::Thread;
use crate::paths::SiteKey;
use range_backend::Token;
use range_sys::atomic_ref::AtomicRef;
use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

pub struct Local {
    pub thread: Cell<Option<&'static Thread>>,
    /// The same as `thread`, but `None` while the probe is at work on this thread. A range that
    /// begins then is in a signal handler, and is lost.
    pub thread_unless_busy: AtomicRef<Thread>,
    pub is_registering: AtomicBool,
    pub slow_paths: AtomicRef<SlowPaths>,
    /// Whether the thread has had an allocation counted.
    pub has_allocated: Cell<bool>,
}

/// What an [inline](crate::inline) mark does when its fast path fails. Such a mark doesn't know the
/// type of the host, so it finds these through its thread.
pub struct SlowPaths {
    pub count: fn(SiteKey) -> Option<Token>,
    pub end: fn(Token),
    /// The number of the site of the path with this index.
    pub site_of: fn(u32) -> Option<u32>,
}

thread_local! {
    /// It has no destructor, so it is usable for as long as the thread runs.
    pub static LOCAL: Local = const {
        Local {
            thread: Cell::new(None),
            thread_unless_busy: AtomicRef::empty(),
            is_registering: AtomicBool::new(false),
            slow_paths: AtomicRef::empty(),
            has_allocated: Cell::new(false),
        }
    };
}

impl Local {
    /// Whether the caller is a signal handler that has interrupted the probe.
    pub fn is_busy(&self) -> bool {
        match self.thread_unless_busy.get() {
            Some(thread) => thread.paths.is_entering(),
            None => self.thread.get().is_some() || self.is_registering.load(Relaxed),
        }
    }
}

pub fn slow_paths() -> Option<&'static SlowPaths> {
    registered_thread().and(LOCAL.with(|local| local.slow_paths.get()))
}

#[inline(always)]
pub fn thread_unless_busy() -> Option<&'static Thread> {
    LOCAL.with(|local| local.thread_unless_busy.get())
}

#[inline(always)]
pub fn registered_thread() -> Option<&'static Thread> {
    LOCAL.with(|local| local.thread.get())
}

/// Runs `work`, and meanwhile keeps a signal handler from using this thread's log and paths.
#[inline(always)]
pub fn while_busy<R>(work: impl FnOnce() -> R) -> R {
    LOCAL.with(|local| local.thread_unless_busy.set(None));
    compiler_fence(SeqCst);
    let result = work();
    compiler_fence(SeqCst);
    // A signal handler may have forked meanwhile.
    LOCAL.with(|local| local.thread_unless_busy.set(local.thread.get()));
    result
}

/// Detaches this thread from its log. The ends of the ranges that it has open are not written.
pub fn forget() -> Option<&'static Thread> {
    LOCAL.with(|local| {
        local.thread_unless_busy.set(None);
        compiler_fence(SeqCst);
        local.thread.take()
    })
}
