//! What a thread does as its ranges begin and end.
//!
//! The token of a push/pop range is `serial (12 bits) | own position (25) | previous position
//! (25)`. The serial number is zero for a counted call. A range that was not recorded has the token
//! zero.

use crate::host::Host;
use crate::log::{Chunk, ChunkSource};
use crate::memory::Thread;
use crate::node::{ALWAYS_TIMED, Node, Position, TIMED};
use crate::paths::SiteKey;
use crate::words::{Body, COUNTED, LAUNCH, POP, PUSH, THREAD, WAIT, WORK, Wait, header};
use range_backend::{Payload, Token, Values};
use range_sys::atomic_ref::AtomicRef;
use range_sys::guard::{self, ErrnoGuard};
use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

/// A timed call's serial number has this bit set, and the low bits of a count of calls below it.
const TIMED_BIT: u64 = 1 << 11;

struct Local {
    thread: Cell<Option<&'static Thread>>,
    /// The same as `thread`, but `None` while the probe is at work on this thread. A range that
    /// begins then is in a signal handler, and is lost.
    thread_unless_busy: AtomicRef<Thread>,
    is_registering: AtomicBool,
}

thread_local! {
    /// It has no destructor, so it is usable for as long as the thread runs.
    static LOCAL: Local = const {
        Local { thread: Cell::new(None), thread_unless_busy: AtomicRef::empty(), is_registering: AtomicBool::new(false) }
    };
}

#[inline(always)]
fn thread_unless_busy() -> Option<&'static Thread> {
    LOCAL.with(|local| local.thread_unless_busy.get())
}

/// Whether the caller is a signal handler that has interrupted the probe.
pub fn is_busy() -> bool {
    match thread_unless_busy() {
        Some(thread) => thread.paths.is_entering(),
        None => {
            registered_thread().is_some() || LOCAL.with(|local| local.is_registering.load(Relaxed))
        }
    }
}

#[inline(always)]
pub fn registered_thread() -> Option<&'static Thread> {
    LOCAL.with(|local| local.thread.get())
}

/// Detaches this thread from its log. The ends of the ranges that it has open are not written.
pub fn forget() -> Option<&'static Thread> {
    LOCAL.with(|local| {
        local.thread_unless_busy.set(None);
        compiler_fence(SeqCst);
        local.thread.take()
    })
}

#[inline(always)]
fn token(serial: u64, own: Position, from: Position) -> Token {
    Token((serial << Position::BITS | u64::from(own.0)) << Position::BITS | u64::from(from.0))
}

/// The range's own position, and the one to go back to.
#[inline(always)]
pub fn positions(Token(token): Token) -> [Position; 2] {
    [token >> Position::BITS, token].map(Position::in_low_bits)
}

/// The id of a timed call, by which the log tells it from the other open calls.
#[inline(always)]
pub fn call_id(Token(token): Token) -> u64 {
    token >> Position::BITS
}

/// Counts a call, if its path is in the cache and is being counted.
#[inline(always)]
pub fn try_count(site: SiteKey, payload: Option<Payload>) -> Option<Token> {
    let [own, from] = thread_unless_busy()?.paths.enter(site, |node| node.count(payload))?;
    Some(token(0, own, from))
}

/// Ends a call, if it was counted and is the innermost. A timed call never matches, because its
/// serial number keeps its id from being a position.
#[inline(always)]
pub fn try_end_counted(token: Token) -> bool {
    let thread = thread_unless_busy().filter(|thread| thread.paths.is_at(call_id(token)));
    thread.inspect(|thread| thread.paths.move_to(positions(token)[1])).is_some()
}

/// The calling thread, while the probe is at work on it. A host uses it to log what a GPU does.
pub struct ThisThread<H: 'static> {
    host: &'static H,
    thread: &'static Thread,
}

impl<H> Clone for ThisThread<H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H> Copy for ThisThread<H> {}

impl<H: Host> ChunkSource for ThisThread<H> {
    fn next_chunk(self) -> (u32, &'static Chunk) {
        let (_errno, memory) = (ErrnoGuard::save(), self.host.memory());
        if memory.add_to_backlog() {
            self.host.wake();
        }
        self.thread.must_wait.store(memory.is_full(), Relaxed);
        memory.chunks.take()
    }
}

impl<H: Host> ThisThread<H> {
    /// Runs `work`, unless a signal handler has interrupted the probe. That counts as a lost range.
    #[inline(always)]
    pub fn with<R>(host: &'static H, work: impl FnOnce(Self) -> R) -> Option<R> {
        let thread = thread_unless_busy()
            .filter(|thread| !thread.paths.is_entering())
            .or_else(|| Self::join(host))?;
        LOCAL.with(|local| local.thread_unless_busy.set(None));
        compiler_fence(SeqCst);
        let result = work(Self { host, thread });
        compiler_fence(SeqCst);
        // A signal handler may have forked meanwhile.
        LOCAL.with(|local| local.thread_unless_busy.set(local.thread.get()));
        Some(result)
    }

    /// Gives a thread its log and its table of paths, at its first range.
    #[cold]
    fn join(host: &'static H) -> Option<&'static Thread> {
        fn on_exit<H: Host>() {
            if let Some(thread) = forget() {
                H::current().memory().add_to_backlog();
                thread.has_ended.store(true, Release);
            }
        }

        if is_busy() {
            host.memory().lost.fetch_add(1, Relaxed);
            return None;
        }
        LOCAL.with(|local| local.is_registering.store(true, Relaxed));
        let _guards = guard::both();
        let memory = host.memory();
        let (index, thread) = memory.threads.take();
        thread.log.open(memory.chunks.take());
        thread.must_wait.store(memory.is_full(), Relaxed);
        thread.counts_since.store(0, Relaxed);
        thread.is_out_of_order.store(false, Relaxed);
        thread.has_ended.store(false, Relaxed);
        LOCAL.with(|local| local.thread.set(Some(thread)));
        compiler_fence(SeqCst);
        LOCAL.with(|local| local.is_registering.store(false, Relaxed));
        host.join(const { &(on_exit::<H> as fn()) }, &mut |number, name| {
            thread.number.store(number, Relaxed);
            memory.new_threads.push(index, &memory.threads);
            let header = header(THREAD, range_sys::os::thread_id());
            Self { host, thread }.put(&Body { name, ..Body::default() }, header);
        });
        Some(thread)
    }

    /// Logs an event at this moment.
    #[inline]
    pub(crate) fn put(self, body: &Body<'_>, header: u64) -> u64 {
        self.thread.log.put_with(body, header, || self.host.now(), self)
    }

    /// The path of the innermost call if that call is counted, and so is not in the log. Otherwise
    /// it is zero.
    #[inline]
    pub(crate) fn counted_caller(self) -> u64 {
        let position = self.thread.paths.position();
        if position.is_counted() { position.node().into() } else { 0 }
    }

    /// Waits if the host asks for that, or the collector is far behind. `false` means that the event is lost.
    ///
    /// Only what begins something calls this, so a wait is always outside the range that caused it.
    #[inline]
    pub(crate) fn make_room(self) -> bool {
        !(self.thread.must_wait.load(Relaxed) || self.host.must_pause()) || self.wait()
    }

    #[cold]
    fn wait(self) -> bool {
        let (_errno, began, memory) = (ErrnoGuard::save(), self.host.now(), self.host.memory());
        let must_pause = self.host.must_pause();
        if must_pause || memory.is_full() {
            // The wait is timed, so sampling must not charge it to a counted call as well.
            let position = self.thread.paths.position();
            self.thread.paths.move_to(Position::new(position.node(), false));
            must_pause.then(|| self.host.pause());
            let has_room = self.host.wait_for_room();
            self.thread.paths.move_to(position);
            if !has_room {
                memory.lost.fetch_add(1, Relaxed);
                return false;
            }
            self.put_wait(Wait::ForCollector, began, 0);
        }
        self.thread.must_wait.store(false, Relaxed);
        true
    }

    /// Logs a wait that began at these ticks and ends now.
    fn put_wait(self, wait: Wait, began: u64, caller: u64) {
        let (log, body) = (&self.thread.log, Body { caller, ..Body::default() });
        let began = began.max(log.latest.load(Relaxed));
        log.put_with(&body, header(WAIT, wait as u64), || began, self);
        log.put(header(POP, 0), || self.host.now(), self);
    }

    /// Begins a push/pop range. `must_be_timed` is for a call with values that say which row it belongs in.
    #[inline(always)]
    pub(crate) fn push(self, site: SiteKey, values: &Values<'_>, must_be_timed: bool) -> Token {
        let (paths, memory) = (&self.thread.paths, self.host.memory());
        let from = paths.position();
        let Some(node) = paths.find(from, site, &memory.nodes) else {
            memory.lost.fetch_add(1, Relaxed);
            return Token::default();
        };
        if must_be_timed {
            node.mode.store(ALWAYS_TIMED, Relaxed);
        } else if node.is_counted() {
            paths.set_unlogged(node);
            node.count(values.payload());
            paths.move_to(Position::new(node.index(), true));
            return token(0, paths.position(), from);
        }
        if !self.make_room() {
            return Token::default();
        }
        let is_recursive = from.node() == node.index();
        if must_be_timed && is_recursive {
            self.log_counts(self.host.now());
        }
        let pushes = self.thread.pushes.load(Relaxed) + 1;
        self.thread.pushes.store(pushes, Relaxed);
        let own = Position::new(node.index(), false);
        let token = token(TIMED_BIT | (pushes % TIMED_BIT), own, from);
        let (header, caller) = (header(PUSH, call_id(token)), self.counted_caller());
        paths.move_to(own);
        let began = if let Some(Token(id @ 1..)) = values.future() {
            // The future has had these values already.
            self.put(&Body { id, caller, ..Body::default() }, header)
        } else if caller == 0 && values.is_empty() && values.parent().is_none() {
            self.thread.log.put(header, || self.host.now(), self)
        } else {
            self.put(&Body { caller, ..Body::of(values) }, header)
        };
        if !is_recursive {
            node.began.store(began, Relaxed);
        }
        token
    }

    /// Ends a push/pop range at `now`. `may_count` says whether its site has had its first calls.
    #[inline(always)]
    pub(crate) fn pop(self, token: Token, now: u64, may_count: impl FnOnce() -> bool) {
        let ([own, from], memory) = (positions(token), self.host.memory());
        // A signal handler may have had a range since the clock was read.
        let now = now.max(self.thread.log.latest.load(Relaxed));
        let node = memory.node(own.node()).filter(|_| self.thread.paths.position() == own);
        let Some(node) = node else { return self.pop_out_of_order(token, now) };
        let began = node.began.load(Relaxed);
        // The counts inside this call must be logged before it ends. They would otherwise be taken
        // for those of a later call with other values, or of a range that the recording doesn't
        // have.
        if node.is_always_timed() || began < memory.restarted_at.load(Relaxed) {
            self.log_counts(now);
        }
        self.thread.log.put(header(POP, call_id(token)), || now, self);
        self.thread.paths.move_to(from);
        let elapsed = (from.node() != own.node()).then(|| now.saturating_sub(began));
        if may_count() && node.batch.add(elapsed, now, self.thread.pushes.load(Relaxed)) {
            self.review(node, now);
        }
        if from == Position::OUTSIDE {
            self.host.after_outermost(now);
        }
    }

    /// Makes a path counted, if its last batch of calls was too short to time.
    #[cold]
    fn review(self, node: &Node, now: u64) {
        let thread = self.thread;
        if node.mode.load(Relaxed) == TIMED
            && !thread.is_out_of_order.load(Relaxed)
            && node.batch.is_too_short(self.host.short(), now, thread.pushes.load(Relaxed))
        {
            thread.paths.begin_counting(node);
            if thread.counts_since.load(Relaxed) == 0 {
                let _errno = ErrnoGuard::save();
                thread.counts_since.store(now.max(1), Relaxed);
                self.host.wake();
            }
        }
    }

    /// Ends a range that is not the innermost, as with stackful coroutines or `longjmp`. The
    /// position then says little, so the thread times every call from now on, and the log matches
    /// each end by its id.
    #[cold]
    fn pop_out_of_order(self, token: Token, now: u64) {
        let ([own, from], memory, paths) =
            (positions(token), self.host.memory(), &self.thread.paths);
        if !self.thread.is_out_of_order.swap(true, Relaxed) {
            paths.counted_nodes(&memory.nodes).for_each(Node::time_again);
        }
        self.log_counts(now);
        if own.is_counted() {
            memory.out_of_order.fetch_add(1, Relaxed);
        } else {
            self.thread.log.put(header(POP, call_id(token)), || now, self);
        }
        let is_own = |node: &Node| node.index() == own.node();
        let is_inside = memory.upwards(paths.position().node()).any(is_own);
        if is_inside {
            paths.move_to(from);
        }
    }

    /// Logs the count of each path that has had calls since it was last logged.
    #[inline]
    fn log_counts(self, now: u64) {
        while let Some(node) = self.thread.paths.take_unlogged(&self.host.memory().nodes) {
            let body = Body { counted: Some(node.counts()), ..Body::default() };
            self.thread.log.put_with(&body, header(COUNTED, node.index().into()), || now, self);
        }
    }

    /// Logs a launch on a GPU. The ranges around it are timed from now on.
    pub fn launch(self, launch: u32, expects_work: bool) {
        if self.make_room() {
            let body = Body { caller: self.counted_caller(), ..Body::default() };
            self.put(&body, header(LAUNCH, u64::from(expects_work) << 32 | u64::from(launch)));
            self.time_callers();
        }
    }

    /// Logs a wait for a GPU that began at these ticks and ends now.
    pub fn add_gpu_wait(self, began: u64) {
        self.put_wait(Wait::ForGpu, began, self.counted_caller());
        self.time_callers();
        self.make_room();
    }

    /// Logs work that a GPU has done, as [`WORK_DATA`](crate::words::WORK_DATA) describes it.
    pub fn add_work(self, site: u32, work: [u64; 5]) {
        self.put(&Body { work: Some(work), ..Body::default() }, header(WORK, site.into()));
    }

    fn time_callers(self) {
        let callers = self.host.memory().upwards(self.thread.paths.position().node());
        callers.for_each(|node| node.mode.store(ALWAYS_TIMED, Relaxed));
    }
}
