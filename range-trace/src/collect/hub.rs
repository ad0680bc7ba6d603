//! What the marked threads and the collector share, and the thread that runs the collector.

use super::clock::{self, BEAT, CLOCK};
use super::collector::{Collector, Inbox};
use super::gpu_link::GpuLink;
use super::log::Log;
use super::pool::{List, Pool};
use crate::lock::lock;
use crate::os::signals;
use range_backend::ReentrancyGuard;
use range_backend::support::arena;
use range_backend::support::atomic_ref::AtomicRef;
use range_backend::support::guards::ErrnoGuard;
use range_backend::support::once::Once;
use range_backend::support::os::wait_until;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The most that a killed process loses, while the collector keeps up.
const PERIOD: Duration = Duration::from_millis(50);

/// How often it looks whether the program has loaded CUDA. A context takes several times as long to make.
const LOOK: Duration = Duration::from_millis(10);

/// With no sample for this long, the collector stops beating, and all sites are recorded whole again.
const QUIET: Duration = Duration::from_secs(2);

static HUB: AtomicRef<Hub> = AtomicRef::empty();

pub struct Hub {
    pub is_listening: AtomicBool,
    /// The path of the recording that `record` has begun.
    pub claim: Mutex<Option<PathBuf>>,
    /// What `name_thread` called other threads, by the operating system's id.
    pub names: Mutex<Vec<(u64, String)>>,
    /// Whether this is a forked child that has recordings because its parent had, and whether those have begun.
    pub is_forked_worker: AtomicBool,
    pub has_started: Once<bool>,
    /// Why the process is ending, or zero. The thread then completes every report and file.
    pub closing: AtomicI32,
    pub is_closed: AtomicBool,
    pub pool: Pool,
    pub gpu: GpuLink,
    newcomers: List<Log>,
    spare_logs: List<Log>,
    collector: Mutex<Collector>,
    /// How many callers wait for that lock. The thread gives way to them.
    callers: AtomicUsize,
    /// The thread, and how many listeners need it.
    thread: Mutex<Option<(JoinHandle<()>, usize)>>,
    pub is_running: AtomicBool,
    has_samples: AtomicBool,
    /// The ticks up to which a forked worker wants its events written, and up to which they are.
    wanted: AtomicU64,
    flushed: AtomicU64,
    /// The ticks before which it won't ask again.
    next_request: AtomicU64,
}

impl Hub {
    pub const fn new() -> Self {
        Self {
            is_listening: AtomicBool::new(false),
            claim: Mutex::new(None),
            names: Mutex::new(Vec::new()),
            is_forked_worker: AtomicBool::new(false),
            has_started: Once::new(),
            closing: AtomicI32::new(0),
            is_closed: AtomicBool::new(false),
            pool: Pool::new(),
            gpu: GpuLink::new(),
            newcomers: List::new(),
            spare_logs: List::new(),
            collector: Mutex::new(Collector::new()),
            callers: AtomicUsize::new(0),
            thread: Mutex::new(None),
            is_running: AtomicBool::new(false),
            has_samples: AtomicBool::new(false),
            wanted: AtomicU64::new(0),
            flushed: AtomicU64::new(0),
            next_request: AtomicU64::new(0),
        }
    }

    pub fn get() -> &'static Self {
        HUB.get_or_insert_with(Self::new)
    }

    /// The child of a `fork` leaves the parent's hub behind, since any of its locks may be held.
    pub fn forked() {
        HUB.set(None);
    }

    pub fn open_log(&'static self, thread_number: u64) -> &'static Log {
        let log = self.spare_logs.pop().unwrap_or_else(|| arena::leak(Log::new(&self.pool)));
        log.open(thread_number);
        self.newcomers.push(log);
        log
    }

    /// A thread has taken a sample, and will now count calls.
    pub fn keep_beating(&self) {
        if !self.has_samples.load(Relaxed) {
            let _errno = ErrnoGuard::save();
            self.has_samples.store(true, Relaxed);
            self.pool.has_work.ring();
        }
    }

    /// A forked worker often leaves by `_exit`, which runs no handler. So when it ends an outermost
    /// range, it waits for that to be written, as long as such waits take under a fiftieth of its time.
    #[inline]
    pub fn after_outermost(&self, now: u64) {
        if self.is_forked_worker.load(Relaxed) && now >= self.next_request.load(Relaxed) {
            self.wait_for_flush(now);
        }
    }

    #[cold]
    fn wait_for_flush(&self, now: u64) {
        let _errno = ErrnoGuard::save();
        self.wanted.fetch_max(now, Release);
        self.pool.has_work.ring();
        wait_until(PERIOD, || self.flushed.load(Relaxed) >= now || !self.is_running.load(Relaxed));
        // A few in a row are allowed, as a worker may have several short tasks before it leaves.
        let waited = CLOCK.raw().saturating_sub(now);
        let earliest = self.next_request.load(Relaxed).max(now.saturating_sub(500 * waited));
        self.next_request.store(earliest + 50 * waited, Relaxed);
    }

    /// Calls `work` once the listeners have had every event up to the ticks that it gets.
    pub fn up_to_date<R>(&self, work: impl FnOnce(&mut Collector, u64) -> R) -> R {
        self.callers.fetch_add(1, Relaxed);
        let mut collector = lock(&self.collector);
        self.callers.fetch_sub(1, Relaxed);
        let ticks = collector.drain(&self.inbox());
        collector.add_untimed_calls(ticks);
        let result = work(&mut collector, ticks);
        self.is_listening.store(!collector.listeners.is_empty(), Relaxed);
        result
    }

    fn inbox(&self) -> Inbox<'_> {
        Inbox {
            pool: &self.pool,
            newcomers: &self.newcomers,
            spare_logs: &self.spare_logs,
            names: &self.names,
            gpu_states: &self.gpu.states,
        }
    }

    /// Starts the thread, unless another listener has.
    pub fn need_thread(&'static self) -> io::Result<()> {
        let mut thread = lock(&self.thread);
        if let Some((_, listeners)) = &mut *thread {
            *listeners += 1;
            return Ok(());
        }
        self.pool.fill();
        self.is_running.store(true, Relaxed);
        let spawn = || thread::Builder::new().name("range-trace".into()).spawn(|| self.run());
        let handle = signals::with_all_blocked(spawn)
            .inspect_err(|_| self.is_running.store(false, Relaxed))?;
        *thread = Some((handle, 1));
        Ok(())
    }

    /// Stops the thread, unless another listener needs it.
    pub fn release_thread(&self) {
        let mut thread = lock(&self.thread);
        let is_last = |(_, listeners): &mut (_, usize)| {
            *listeners -= 1;
            *listeners == 0
        };
        if let Some((handle, _)) = thread.take_if(is_last) {
            self.is_running.store(false, Relaxed);
            self.pool.has_work.ring();
            _ = handle.join();
            self.gpu.stop();
        }
    }

    fn run(&self) {
        let _guard = ReentrancyGuard::enter();
        let mut last_flush = Instant::now();
        let mut last_sample = None::<Instant>;
        while self.is_running.load(Relaxed) {
            let is_wanted = self.wanted.load(Acquire) > self.flushed.load(Relaxed);
            let must_close = self.closing.load(Relaxed) != 0 && !self.is_closed.load(Relaxed);
            if !is_wanted && !must_close && !self.pool.needs_collector()
                || self.callers.load(Relaxed) > 0
            {
                let is_beating = last_sample.is_some() || self.has_samples.load(Relaxed);
                let pause = if self.gpu.serve() { LOOK } else { PERIOD };
                self.pool.has_work.wait(if is_beating || must_close { BEAT } else { pause });
            }
            if self.callers.load(Relaxed) > 0 {
                continue;
            }
            if must_close {
                self.gpu.close(Duration::from_secs(1));
                self.up_to_date(Collector::close);
                self.is_closed.store(true, Release);
            }
            if self.closing.load(Relaxed) > 0 && self.is_closed.load(Relaxed) {
                signals::die_of(self.closing.load(Relaxed));
            }

            let mut collector = lock(&self.collector);
            clock::beat();
            if is_wanted || last_flush.elapsed() >= PERIOD {
                let ticks = collector.drain(&self.inbox());
                if is_wanted {
                    collector.add_untimed_calls(ticks);
                }
                collector.listeners.iter_mut().for_each(|listener| listener.flush(ticks));
                self.flushed.store(ticks, Relaxed);
                last_flush = Instant::now();
                // A flood leaves it no pause to look in.
                self.gpu.serve();
                if self.has_samples.swap(false, Relaxed) {
                    last_sample = Some(last_flush);
                } else if last_sample.take_if(|time| time.elapsed() > QUIET).is_some() {
                    collector.stop_sampling(ticks);
                }
            } else if self.pool.needs_collector() {
                collector.drain(&self.inbox());
            }
        }
    }
}
