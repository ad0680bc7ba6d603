//! What a thread does as its ranges begin and end.

use crate::cpu;
use crate::host::Host;
use crate::local::{LOCAL, Local, SlowPaths, forget, thread_unless_busy, while_busy};
use crate::log::{Chunk, ChunkSource, NOWHERE};
use crate::memory::Thread;
use crate::node::{ALWAYS_TIMED, Node, Position, TIMED};
use crate::paths::SiteKey;
use crate::shared::ProcessId;
use crate::token::{self, call_id, positions};
use crate::words::{
    Body, COUNTED, GPU_DROPPED, LAUNCH, NO_GPU_TIME, POP, PUSH, THREAD, WAIT, WORK, Wait, header,
};
use range_backend::{Payload, Token, Values};
use range_sys::cuda::NoGpuTime;
use range_sys::guard::{self, ErrnoGuard};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::compiler_fence;

/// Counts a call, if its path is in the cache and is being counted.
#[inline(always)]
pub fn try_count(site: SiteKey, payload: Option<Payload>) -> Option<Token> {
    thread_unless_busy()?.paths.enter(site, |node| node.count(payload))
}

/// Ends a call, if it was counted and is the innermost.
#[inline(always)]
pub fn try_end_counted(token: Token) -> bool {
    thread_unless_busy().is_some_and(|thread| token::try_end_counted(&thread.paths.position, token))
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
        memory.chunks.take().unwrap_or((0, &NOWHERE))
    }
}

impl<H: Host> ThisThread<H> {
    /// Runs `work`, unless a signal handler has interrupted the probe. That counts as a lost range.
    #[inline(always)]
    pub fn with<R>(host: &'static H, work: impl FnOnce(Self) -> R) -> Option<R> {
        if host.is_in_other_process() {
            forget();
            host.memory().header.lost.fetch_add(1, Relaxed);
            return None;
        }
        let thread = thread_unless_busy()
            .filter(|thread| !thread.paths.is_entering())
            .or_else(|| Self::join(host))?;
        Some(while_busy(
            #[inline(always)]
            || work(Self { host, thread }),
        ))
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

        if LOCAL.with(Local::is_busy) {
            host.memory().header.lost.fetch_add(1, Relaxed);
            return None;
        }
        LOCAL.with(|local| local.is_registering.store(true, Relaxed));
        let _guards = guard::both();
        let memory = host.memory();
        let Some((index, thread)) = memory.threads.take() else {
            memory.header.lost.fetch_add(1, Relaxed);
            LOCAL.with(|local| local.is_registering.store(false, Relaxed));
            return None;
        };
        let ProcessId { serial, pid, about } = host.process();
        thread.process.iter().zip([serial, pid, about]).for_each(|(own, n)| own.store(n, Relaxed));
        thread.joined_at.store(host.now(), Relaxed);
        thread.log.open(memory.chunks.take().unwrap_or((0, &NOWHERE)));
        thread.must_wait.store(memory.is_full(), Relaxed);
        thread.counts_since.store(0, Relaxed);
        thread.is_out_of_order.store(false, Relaxed);
        thread.has_ended.store(false, Relaxed);
        let slow_paths = &SlowPaths {
            count: Self::count_slowly,
            end: Self::end_slowly,
            site_of: |node| Some(H::current().memory().node(node)?.site()),
        };
        LOCAL.with(|local| local.slow_paths.set(Some(slow_paths)));
        LOCAL.with(|local| local.thread.set(Some(thread)));
        compiler_fence(SeqCst);
        LOCAL.with(|local| local.is_registering.store(false, Relaxed));
        let has_lifeline = memory.is_shared && thread.lifeline.hold();
        host.join(
            (!has_lifeline).then_some(const { &(on_exit::<H> as fn()) }),
            &mut |number, name| {
                thread.number.store(number, Relaxed);
                memory.header.new_threads.push(index, &memory.threads);
                let header = header(THREAD, range_sys::os::thread_id());
                Self { host, thread }.put(&Body { name, ..Body::default() }, header);
            },
        );
        LOCAL.with(|local| cpu::watch_this_thread(local, true));
        Some(thread)
    }

    fn count_slowly(site: SiteKey) -> Option<Token> {
        let count = |Self { host, thread }: Self| {
            let from = thread.paths.position();
            let node = thread.paths.find(from, site, &host.memory().nodes)?;
            node.is_counted().then(|| Self { host, thread }.count(node, from, None))
        };
        Self::with(H::current(), count)?
    }

    fn end_slowly(token: Token) {
        Self::with(H::current(), |thread| thread.pop(token, || false));
    }

    /// Begins a call of a path that is counted.
    #[inline]
    fn count(self, node: &Node, from: Position, payload: Option<Payload>) -> Token {
        let (paths, own) = (&self.thread.paths, Position::new(node.index(), true));
        paths.set_unlogged(node);
        node.count(payload);
        paths.move_to(own);
        token::counted(own, from)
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
                memory.header.lost.fetch_add(1, Relaxed);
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
            memory.header.lost.fetch_add(1, Relaxed);
            return Token::default();
        };
        if must_be_timed {
            node.mode.store(ALWAYS_TIMED, Relaxed);
        } else if node.is_counted() {
            return self.count(node, from, values.payload());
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
        let token = token::timed(pushes, own, from);
        let (header, caller) = (header(PUSH, call_id(token)), self.counted_caller());
        paths.move_to(own);
        let began = if let Some(Token(id @ 1..)) = values.future() {
            // The future has had these values already.
            match caller {
                0 => self.thread.log.put_with_id(id, header, || self.host.now(), self),
                _ => self.put(&Body { id, caller, ..Body::default() }, header),
            }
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

    /// Ends a push/pop range. `may_count` says whether its site has had its first calls.
    #[inline(always)]
    pub(crate) fn pop(self, token: Token, may_count: impl FnOnce() -> bool) {
        let now = self.host.now();
        let ([own, from], memory) = (positions(token), self.host.memory());
        let node = memory.node(own.node()).filter(|_| self.thread.paths.position() == own);
        let Some(node) = node else { return self.pop_out_of_order(token, now) };
        let began = node.began.load(Relaxed);
        // The counts inside this call must be logged before it ends. They would otherwise be taken
        // for those of a later call with other values, or of a range that the recording doesn't
        // have.
        if node.is_always_timed() || began < memory.header.restarted_at.load(Relaxed) {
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
            memory.header.out_of_order.fetch_add(1, Relaxed);
        } else {
            self.thread.log.put(header(POP, call_id(token)), || now, self);
        }
        let is_own = |node: &Node| node.index() == own.node();
        let is_inside = memory.upwards(paths.position().node()).any(is_own);
        if is_inside {
            paths.move_to(from);
        }
    }

    /// Logs the counts of each path that has had calls or allocations since it was last logged.
    #[inline]
    fn log_counts(self, now: u64) {
        while let Some(node) = self.thread.paths.take_unlogged(&self.host.memory().nodes) {
            let (counted, allocated) = (Some(node.counts()), Some(node.allocated()));
            let body = Body { counted, allocated, ..Body::default() };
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

    /// Logs that this many records of work on a GPU were dropped.
    pub fn add_gpu_dropped(self, count: u64) {
        self.put(&Body::default(), header(GPU_DROPPED, count));
    }

    /// Logs why this process has no time on the GPU.
    pub fn add_gpu_obstacle(self, obstacle: NoGpuTime) {
        self.put(&Body::default(), header(NO_GPU_TIME, obstacle.to_number()));
    }

    fn time_callers(self) {
        let callers = self.host.memory().upwards(self.thread.paths.position().node());
        callers.for_each(|node| node.mode.store(ALWAYS_TIMED, Relaxed));
    }
}
