//! What the marked threads and the collector share, and the thread that runs the collector.

use super::clock::CLOCK;
use super::collector::{Collector, Inbox};
use super::gpu_link::GpuLink;
use super::room::Room;
use super::sampler::{Clock, Pace};
use crate::event::SAMPLE_GAP;
use crate::lock::lock;
use crate::os::signals;
use range_core::backend::is_throttle_set;
use range_probe::Memory;
use range_sys::atomic_ref::AtomicRef;
use range_sys::guard::ErrnoGuard;
use range_sys::guard::ReentrancyGuard;
use range_sys::once::Once;
use range_sys::os::wait_until;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The most that a killed process loses, while the collector keeps up.
const PERIOD: Duration = Duration::from_millis(50);

/// How often it looks whether the program has loaded CUDA, for which a context takes several times as long
/// to make, or whether a thread has left a long counted call.
const LOOK: Duration = Duration::from_millis(10);

const PROBE_CLOCK: Clock =
    Clock { now: || CLOCK.raw(), nanos: |from, to| CLOCK.delta_as_nanos(from, to) };

static HUB: AtomicRef<Hub> = AtomicRef::empty();

pub struct Hub {
    pub memory: Memory,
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
    pub room: Room,
    pub gpu: GpuLink,
    collector: Mutex<Collector>,
    /// How many callers wait for that lock. The thread gives way to them.
    callers: AtomicUsize,
    /// The thread, and how many listeners need it.
    thread: Mutex<Option<(JoinHandle<()>, usize)>>,
    pub is_running: AtomicBool,
    /// The ticks up to which a forked worker wants its events written, and up to which they are.
    wanted: AtomicU64,
    flushed: AtomicU64,
    /// The ticks before which it won't ask again.
    next_request: AtomicU64,
}

impl Hub {
    pub const fn new() -> Self {
        Self {
            memory: Memory::new(),
            claim: Mutex::new(None),
            names: Mutex::new(Vec::new()),
            is_forked_worker: AtomicBool::new(false),
            has_started: Once::new(),
            closing: AtomicI32::new(0),
            is_closed: AtomicBool::new(false),
            room: Room::new(),
            gpu: GpuLink::new(),
            collector: Mutex::new(Collector::new(PROBE_CLOCK)),
            callers: AtomicUsize::new(0),
            thread: Mutex::new(None),
            is_running: AtomicBool::new(false),
            wanted: AtomicU64::new(0),
            flushed: AtomicU64::new(0),
            next_request: AtomicU64::new(0),
        }
    }

    pub fn get() -> &'static Self {
        HUB.get_or_insert_with(Self::new)
    }

    /// The child of a `fork` leaves the parent's hub behind, since any of its locks may be held.
    pub fn leave_behind() {
        HUB.set(None);
    }

    /// A forked worker often leaves by `_exit`, which runs no handler. So when it ends an outermost
    /// range, it waits for that to be written, as long as such waits take under a fiftieth of its time.
    #[inline]
    pub fn flush_if_worker(&self, now: u64) {
        if self.is_forked_worker.load(Relaxed) && now >= self.next_request.load(Relaxed) {
            self.wait_for_flush(now);
        }
    }

    #[cold]
    fn wait_for_flush(&self, now: u64) {
        let _errno = ErrnoGuard::save();
        self.wanted.fetch_max(now, Release);
        self.room.has_work.ring();
        wait_until(PERIOD, || self.flushed.load(Relaxed) >= now || !self.is_running.load(Relaxed));
        // A few in a row are allowed, as a worker may have several short tasks before it leaves.
        let waited = CLOCK.raw().saturating_sub(now);
        let earliest = self.next_request.load(Relaxed).max(now.saturating_sub(500 * waited));
        self.next_request.store(earliest + 50 * waited, Relaxed);
    }

    /// Calls `work` once the listeners have had every event up to the ticks that it gets.
    pub fn up_to_date<R>(&'static self, work: impl FnOnce(&mut Collector, u64) -> R) -> R {
        self.callers.fetch_add(1, Relaxed);
        let mut collector = lock(&self.collector);
        self.callers.fetch_sub(1, Relaxed);
        let ticks = collector.drain_all(&self.inbox());
        let result = work(&mut collector, ticks);
        self.memory.set_listening(!collector.listeners.is_empty());
        result
    }

    fn inbox(&'static self) -> Inbox {
        Inbox {
            memory: &self.memory,
            room: &self.room,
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
        self.memory.prepare();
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
            self.room.has_work.ring();
            _ = handle.join();
            self.gpu.stop();
        }
    }

    fn run(&'static self) {
        let _guard = ReentrancyGuard::enter();
        let mut last_flush = Instant::now();
        let mut pace = Pace::Never;
        while self.is_running.load(Relaxed) {
            let is_wanted = self.wanted.load(Acquire) > self.flushed.load(Relaxed);
            let must_close = self.closing.load(Relaxed) != 0 && !self.is_closed.load(Relaxed);
            if !is_wanted && !must_close && !self.memory.needs_collector()
                || self.callers.load(Relaxed) > 0
            {
                let is_watching = pace != Pace::Often && self.gpu.serve();
                self.room.has_work.wait(match pace {
                    _ if must_close || pace == Pace::Often => until_next_sample(),
                    Pace::Never if !is_watching => PERIOD,
                    _ => LOOK,
                });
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

            let (mut collector, inbox) = (lock(&self.collector), self.inbox());
            pace = collector.sample(&self.memory);
            if pace == Pace::Often && is_throttle_set() {
                collector.time_again(CLOCK.raw());
            }
            if is_wanted || last_flush.elapsed() >= PERIOD {
                let ticks =
                    if is_wanted { collector.drain_all(&inbox) } else { collector.drain(&inbox) };
                collector.listeners.iter_mut().for_each(|listener| listener.flush(ticks));
                self.flushed.store(ticks, Relaxed);
                last_flush = Instant::now();
                // A flood leaves it no pause to look in.
                self.gpu.serve();
            } else if self.memory.needs_collector() {
                collector.drain(&inbox);
            } else if self.gpu.is_due() {
                self.gpu.serve();
            }
        }
    }
}

/// A fixed pause could keep in step with a pattern in the program. The clock's low bits are as good as random.
fn until_next_sample() -> Duration {
    let random = CLOCK.raw().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    Duration::from_nanos(SAMPLE_GAP / 4 + random % SAMPLE_GAP)
}
