//! What the marked threads and the collector share, and the thread that runs the collector.

use super::backpressure::Backpressure;
use super::gpu;
use super::session::Sessions;
use crate::lock::lock;
use crate::os::signals;
use range_collector::clock::{self, CLOCK, TickConverter};
use range_collector::{Collector, SampleRate};
use range_core::backend::is_throttle_set;
use range_probe::{Memory, ProcessId, cpu};
use range_report::event::Time;
use range_sys::atomic_ref::AtomicRef;
use range_sys::fork::Busy;
use range_sys::guard::{ErrnoGuard, ReentrancyGuard};
use range_sys::once::Once;
use range_sys::os::wait_until;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, mem, process};

/// How often files are written. It is the most that a killed process loses, while the collector keeps up.
const FLUSH_PERIOD: Duration = Duration::from_millis(50);

/// How often the thread checks whether a long counted call has ended, or whether the program has loaded
/// CUDA. Creating a CUDA context takes several times as long, so the first launch comes later.
const CHECK_PERIOD: Duration = Duration::from_millis(10);

/// The longest wait for the names of hot spots. Those that take longer are reported as unknown.
pub const NAMES_TIMEOUT: Duration = Duration::from_secs(10);

static RECORDER: AtomicRef<Recorder> = AtomicRef::empty();

/// Whether the program has ever had an allocation counted, recorded or not.
static COUNTS_ALLOCATIONS: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn count_allocation(bytes: usize) {
    if !COUNTS_ALLOCATIONS.load(Relaxed) {
        COUNTS_ALLOCATIONS.store(true, Relaxed);
    }
    RECORDER.get().inspect(|recorder| recorder.memory.count_allocation(bytes));
}

/// There is one for each process, and it is never freed.
#[derive(Default)]
pub struct Recorder {
    pub memory: Memory,
    pub backpressure: Backpressure,
    pub gpu: gpu::GpuThread,
    /// The path of the recording that `record` has begun.
    #[cfg(feature = "files")]
    pub recording: Mutex<Option<std::path::PathBuf>>,

    /// It is made at its first use, because a signal handler may be the first to need the recorder.
    state: Mutex<Option<Locked>>,
    /// How many callers wait for that lock. The thread gives way to them.
    callers: AtomicUsize,
    /// The collector's thread, and how many sessions need it.
    thread: Mutex<Option<(JoinHandle<()>, usize)>>,
    pub is_running: AtomicBool,

    /// Why the process is ending, or zero. The thread then completes every report and file.
    pub closing: AtomicI32,
    pub is_closed: AtomicBool,

    /// Whether this is a forked child that gets sessions because its parent's variables asked for them.
    pub is_forked_worker: AtomicBool,
    /// It is set once those sessions have begun.
    pub has_started: Once<bool>,
    /// The ticks up to which such a child wants its events written, and up to which they are.
    flush_wanted: AtomicU64,
    flushed: AtomicU64,
    /// The ticks before which the child won't ask for another flush.
    next_flush: AtomicU64,
}

/// What only one thread at a time may use.
pub struct Locked {
    pub collector: Collector,
    pub sessions: Sessions,
}

impl Recorder {
    pub fn get() -> &'static Self {
        RECORDER.get_or_insert_with(Self::default)
    }

    /// The child of a `fork` abandons the parent's recorder, since any of its locks may be held.
    pub fn abandon() {
        RECORDER.set(None);
    }

    /// A forked worker often leaves by `_exit`, which runs no handler. So when it ends an outermost
    /// range, it waits for that to be written, as long as such waits take under a fiftieth of its time.
    #[inline]
    pub fn flush_if_worker(&self, now: u64) {
        if self.is_forked_worker.load(Relaxed) && now >= self.next_flush.load(Relaxed) {
            self.wait_for_flush(now);
        }
    }

    #[cold]
    fn wait_for_flush(&self, now: u64) {
        let _errno = ErrnoGuard::save();
        self.flush_wanted.fetch_max(now, Release);
        self.backpressure.has_work.wake();
        wait_until(FLUSH_PERIOD, || {
            self.flushed.load(Relaxed) >= now || !self.is_running.load(Relaxed)
        });
        // A few waits in a row are allowed, as a worker may have several short tasks before it leaves.
        let waited = clock::now().saturating_sub(now);
        let earliest = self.next_flush.load(Relaxed).max(now.saturating_sub(500 * waited));
        self.next_flush.store(earliest + 50 * waited, Relaxed);
    }

    fn with_state<R>(&'static self, work: impl FnOnce(&mut Locked) -> R) -> R {
        work(lock(&self.state).get_or_insert_with(|| Locked {
            collector: Collector::new(&self.memory, process::id(), TickConverter::new(CLOCK)),
            sessions: Sessions::default(),
        }))
    }

    /// Calls `work` once the sessions have had every event up to the time that it gets.
    pub fn up_to_date<R>(&'static self, work: impl FnOnce(&mut Locked, Time) -> R) -> R {
        self.callers.fetch_add(1, Relaxed);
        self.with_state(|state| {
            self.callers.fetch_sub(1, Relaxed);
            let time = self.drain(state, true);
            let result = work(state, time);
            self.memory.set_listening(!state.sessions.open.is_empty());
            result
        })
    }

    /// Gives the sessions every event up to now. `with_counts` forces a read of the counts and samples.
    fn drain(&self, Locked { collector, sessions }: &mut Locked, with_counts: bool) -> Time {
        let mut was_full = self.memory.is_full();
        let progress = || self.backpressure.note_progress(mem::take(&mut was_full));
        match with_counts {
            true => collector.drain_all(sessions, progress),
            false => collector.drain(sessions, progress),
        }
    }

    /// Starts the thread, unless another session has.
    pub fn acquire_thread(&'static self) -> io::Result<()> {
        if COUNTS_ALLOCATIONS.load(Relaxed) {
            self.memory.expect_allocations();
        }
        let mut thread = lock(&self.thread);
        if let Some((_, sessions)) = &mut *thread {
            *sessions += 1;
            return Ok(());
        }
        self.memory.prepare();
        cpu::start(&self.memory, ProcessId::default(), clock::now);
        self.is_running.store(true, Relaxed);
        let busy = Busy::begin();
        let spawn = || thread::Builder::new().name("range-trace".into()).spawn(|| self.run(busy));
        let handle = range_sys::thread::with_signals_blocked(spawn);
        *thread = Some((handle.inspect_err(|_| self.is_running.store(false, Relaxed))?, 1));
        Ok(())
    }

    /// Stops the thread, unless another session needs it.
    pub fn release_thread(&self) {
        let mut thread = lock(&self.thread);
        let is_last = |(_, sessions): &mut (_, usize)| {
            *sessions -= 1;
            *sessions == 0
        };
        if let Some((handle, _)) = thread.take_if(is_last) {
            self.is_running.store(false, Relaxed);
            self.backpressure.has_work.wake();
            _ = handle.join();
            self.gpu.stop();
            cpu::stop();
        }
    }

    fn run(&'static self, busy: Busy) {
        let _guard = ReentrancyGuard::enter();
        let (mut last_flush, mut rate) = (Instant::now(), SampleRate::Never);
        let mut until_drain = Duration::MAX;
        while self.is_running.load(Relaxed) {
            let flush_wanted = self.flush_wanted.load(Acquire);
            let must_flush = flush_wanted > self.flushed.load(Relaxed);
            let must_close = self.closing.load(Relaxed) != 0 && !self.is_closed.load(Relaxed);
            let has_work = must_flush || must_close || self.memory.needs_collector();
            if !has_work || self.callers.load(Relaxed) > 0 {
                let pause =
                    self.pause(if must_close { SampleRate::Often } else { rate }, until_drain);
                busy.idle(|| self.backpressure.has_work.wait(pause));
            } else {
                busy.idle(|| ());
            }
            if self.callers.load(Relaxed) > 0 {
                continue;
            }
            if must_close {
                gpu::note_if_missed(self);
                self.gpu.close(Some(Duration::from_secs(1)));
                // A fatal signal leaves little time.
                let is_urgent = self.closing.load(Relaxed) > 0;
                self.up_to_date(|state, time| {
                    let timeout = if is_urgent { NAMES_TIMEOUT / 10 } else { NAMES_TIMEOUT };
                    state.collector.pending_names().wait(timeout);
                    state.sessions.close(time);
                });
                self.is_closed.store(true, Release);
            }
            if self.closing.load(Relaxed) > 0 && self.is_closed.load(Relaxed) {
                signals::die_of(self.closing.load(Relaxed));
            }
            self.with_state(|state| {
                rate = state.collector.sample();
                // Any setting of the throttle, even `off`, asks for every call to be timed.
                if rate == SampleRate::Often && is_throttle_set() {
                    state.collector.time_again();
                }
                if must_flush || last_flush.elapsed() >= FLUSH_PERIOD {
                    let (ticks, time) = (clock::now(), self.drain(state, must_flush));
                    state.sessions.open.iter_mut().for_each(|session| session.flush(time));
                    state.collector.correct_clock();
                    self.flushed.store(ticks.max(flush_wanted), Relaxed);
                    last_flush = Instant::now();
                    // A busy program leaves this thread no sleep, in which it would otherwise check.
                    gpu::start_if_due(self);
                } else if self.memory.needs_collector() || state.collector.until_drain().is_zero() {
                    self.drain(state, false);
                } else if self.gpu.is_attach_due() {
                    gpu::start_if_due(self);
                }
                until_drain = state.collector.until_drain();
            });
        }
    }

    /// How long the thread may sleep.
    fn pause(&self, rate: SampleRate, until_drain: Duration) -> Duration {
        let is_watching_for_cuda = rate != SampleRate::Often && gpu::start_if_due(self);
        match rate {
            SampleRate::Often => SampleRate::short_pause(clock::now()),
            SampleRate::Never if !is_watching_for_cuda => FLUSH_PERIOD.min(until_drain),
            _ => CHECK_PERIOD.min(until_drain),
        }
    }
}
