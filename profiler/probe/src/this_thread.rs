//! What a thread does as its ranges begin and end.

use crate::cpu;
use crate::host::Host;
use crate::local::{LOCAL, Local, SlowPaths, forget, thread_unless_busy, while_busy};
use crate::log::{Chunk, ChunkSource, NOWHERE};
use crate::memory::Thread;
use crate::node::{ALWAYS_TIMED, Counting, Node, Position, TIMED};
use crate::paths::SiteKey;
use crate::shared::ProcessId;
use crate::shedding::{self, SHED, Shedder};
use crate::token::{self, call_id, positions};
use crate::words::{
    Body, COUNTED, GPU_DROPPED, LAUNCH, NO_GPU_TIME, POP, PUSH, START, THREAD, WAIT, WORK, Wait,
    header,
};
use range_backend::{Payload, Token, Values};
use range_sys::cuda::NoGpuTime;
use range_sys::guard::{self, ErrnoGuard};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, compiler_fence};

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
        self.thread.is_behind.store(memory.is_behind(), Relaxed);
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
        thread.is_behind.store(memory.is_behind(), Relaxed);
        thread.counts_since.store(0, Relaxed);
        thread.has_launched.store(false, Relaxed);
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
            if (Self { host, thread }).shedder().is_inside_shed() {
                return Some(Self { host, thread }.shed(site, Counting::Call, &Values::new()));
            }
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

    /// Whether the thread has to keep every call, even if it has to wait for the collector.
    fn may_wait(self) -> bool {
        self.thread.has_launched.load(Relaxed) || self.host.short() == 0
    }

    /// Whether the thread has to shed calls.
    #[inline]
    fn is_behind(self) -> bool {
        self.thread.is_behind.load(Relaxed) && self.is_still_behind()
    }

    #[cold]
    fn is_still_behind(self) -> bool {
        let is_behind = self.host.memory().is_behind();
        self.thread.is_behind.store(is_behind, Relaxed);
        is_behind && !self.may_wait()
    }

    #[inline]
    fn shedder(self) -> Shedder<'static> {
        Shedder { memory: self.host.memory(), thread: self.thread }
    }

    /// Whether a range that is no poll is shed. `is_hot` says whether its site has had its first calls.
    #[inline]
    fn sheds(self, values: &Values<'_>, is_hot: impl FnOnce() -> bool) -> bool {
        self.shedder().has_shed_parent(values)
            || self.is_behind() && is_hot() && self.shedder().sheds_while_behind(values)
    }

    #[inline(never)]
    fn shed(self, site: SiteKey, counting: Counting, values: &Values<'_>) -> Token {
        self.begin_sampling();
        self.shedder().count(site, counting, values).unwrap_or_else(|| {
            self.host.memory().header.lost.fetch_add(1, Relaxed);
            Token::default()
        })
    }

    /// Has the collector sample this thread's position, unless it does already.
    #[inline]
    fn begin_sampling(self) {
        if self.thread.counts_since.load(Relaxed) == 0 {
            let _errno = ErrnoGuard::save();
            self.thread.counts_since.store(self.host.now().max(1), Relaxed);
            self.host.wake();
        }
    }

    /// Logs a mark or a counter's sample, unless the memory is full.
    pub(crate) fn put_instant(self, body: &Body<'_>, header: u64) {
        if self.is_behind() && self.host.memory().is_full() {
            self.host.memory().header.lost.fetch_add(1, Relaxed);
        } else if self.make_room() {
            self.put(body, header);
        }
    }

    /// Begins a start/end range or a future, and gives its token. `tag` says which it is.
    #[inline]
    pub(crate) fn start(
        self,
        tag: u8,
        site: SiteKey,
        values: &Values<'_>,
        is_hot: impl Fn() -> bool,
    ) -> Token {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let is_future = tag != START;
        if self.sheds(values, &is_hot) || is_future && self.shedder().sheds_for_pace(values, is_hot)
        {
            // A future is counted at its first poll, because it may never have one.
            if !is_future {
                self.shed(site, Counting::StartEnd, values);
            }
            return SHED;
        }
        if !self.make_room() {
            return Token::default();
        }
        self.thread.pushes.store(self.thread.pushes.load(Relaxed) + 1, Relaxed);
        let id = LAST_ID.fetch_add(1, Relaxed) + 1;
        let body = Body { id, caller: self.counted_caller(), ..Body::of(values) };
        let now = self.put(&body, header(tag, site.number().into()));
        if is_future {
            self.thread.pace.add_timed(now, self.host.short());
        }
        Token(id)
    }

    /// Waits if the host asks for that, or if the memory is full and the thread [may wait](Self::may_wait).
    /// `false` means that the event is lost.
    ///
    /// Only what begins something calls this, so a wait is always outside the range that caused it.
    #[inline]
    pub(crate) fn make_room(self) -> bool {
        !(self.thread.is_behind.load(Relaxed) || self.host.must_pause()) || self.wait()
    }

    #[cold]
    fn wait(self) -> bool {
        let (must_pause, memory) = (self.host.must_pause(), self.host.memory());
        let must_wait = || memory.is_full() && self.may_wait();
        if must_pause || must_wait() {
            let (_errno, began) = (ErrnoGuard::save(), self.host.now());
            // The wait is timed, so sampling must not charge it to a counted call as well.
            let position = self.thread.paths.position();
            self.thread.paths.move_to(Position::new(position.node(), false));
            must_pause.then(|| self.host.pause());
            let has_room = !must_wait() || self.host.wait_for_room();
            self.thread.paths.move_to(position);
            if !has_room {
                memory.header.lost.fetch_add(1, Relaxed);
                return false;
            }
            self.put_wait(Wait::ForCollector, began, 0);
        }
        true
    }

    /// Logs a wait that began at these ticks and ends now.
    fn put_wait(self, wait: Wait, began: u64, caller: u64) {
        let (log, body) = (&self.thread.log, Body { caller, ..Body::default() });
        let began = began.max(log.latest.load(Relaxed));
        log.put_with(&body, header(WAIT, wait as u64), || began, self);
        log.put(header(POP, 0), || self.host.now(), self);
    }

    /// Begins a push/pop range. `must_be_timed` is for a call with values that say which row it belongs
    /// in. `is_hot` says whether its site has had its first calls.
    #[inline(always)]
    pub(crate) fn push(
        self,
        site: SiteKey,
        values: &Values<'_>,
        must_be_timed: bool,
        is_hot: impl FnOnce() -> bool,
    ) -> Token {
        let (paths, memory) = (&self.thread.paths, self.host.memory());
        let (from, is_poll) = (paths.position(), values.future().is_some());
        let counting = match is_poll {
            true => self.shedder().poll(values, || self.is_behind()),
            false => self.shedder().has_shed_parent(values).then_some(Counting::Call),
        };
        if let Some(counting) = counting {
            return self.shed(site, counting, values);
        }
        let Some(node) = paths.find(from, site, &memory.nodes) else {
            memory.header.lost.fetch_add(1, Relaxed);
            return Token::default();
        };
        if must_be_timed {
            node.mode.store(ALWAYS_TIMED, Relaxed);
        } else if node.is_counted() {
            return self.count(node, from, values.payload());
        }
        if !is_poll && self.is_behind() && self.sheds(values, is_hot) {
            return self.shed(site, Counting::Call, values);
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
        // A poll has its place from its future, and needs no shed calls opened around it.
        let caller =
            if is_poll && self.shedder().is_inside_shed() { 0 } else { self.counted_caller() };
        let header = header(PUSH, call_id(token));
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
            node.whole_until.store(shedding::whole_until(pushes, values), Relaxed);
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
            self.begin_sampling();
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
        self.thread.has_launched.store(true, Relaxed);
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
        callers
            .filter(|node| !node.counting().is_shed())
            .for_each(|node| node.mode.store(ALWAYS_TIMED, Relaxed));
    }
}
