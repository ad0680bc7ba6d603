//! Gives the probe this process's clock and memory, and connects it with the collector's thread.

use super::shared::Recorder;
use crate::thread_number::thread_number;
use range_collector::clock::{self, CLOCK};
use range_core::backend::is_throttle_set;
use range_probe::{Host, Memory, Probe, SHORT};
use range_sys::atomic_ref::AtomicRef;
use range_sys::once::Once;
use range_sys::os::wait_until;
use range_sys::thread;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub static PROBE: Probe<Recorder> = Probe::new();

/// The function that starts the sessions of a forked child.
static START_IN_CHILD: AtomicRef<fn()> = AtomicRef::empty();

/// Has `start` called in each forked child, on a thread of its own, before the child's first range.
#[cfg(any(unix, windows))]
pub fn start_in_forked_children(start: &'static fn()) {
    START_IN_CHILD.set(Some(start));
}

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Starts the sessions of a forked child, at its first range. That range may be inside the
/// allocator, which the start needs. So another thread does the work, and this one waits only for a
/// while.
fn start_if_forked(recorder: &'static Recorder) {
    fn run() {
        START_IN_CHILD.get().inspect(|start| start());
        Recorder::get().has_started.get_or_init(|| true);
    }

    let is_started = |once: &Once<bool>| once.get().is_some();
    if IS_FORKED.load(Relaxed)
        && START_IN_CHILD.get().is_some()
        && !is_started(&recorder.has_started)
    {
        if !recorder.is_forked_worker.swap(true, Relaxed) {
            thread::spawn_bare(&(run as fn()));
        }
        wait_until(Duration::from_secs(1), || is_started(&recorder.has_started));
        recorder.has_started.get_or_init(|| true);
    }
}

impl Host for Recorder {
    fn current() -> &'static Self {
        let recorder = Self::get();
        start_if_forked(recorder);
        recorder
    }

    #[inline]
    fn memory(&self) -> &Memory {
        &self.memory
    }

    #[inline]
    fn now(&self) -> u64 {
        clock::now()
    }

    fn short(&self) -> u64 {
        const MANY: u64 = 1 << 30;
        let ticks = MANY * SHORT.as_nanos() as u64 / (CLOCK.nanos)(0, MANY).max(1);
        // Any setting of the throttle, even `off`, asks for every call to be timed.
        if is_throttle_set() { 0 } else { ticks }
    }

    fn join(&self, on_exit: Option<&'static fn()>, named: &mut dyn FnMut(u64, Option<&str>)) {
        on_exit.into_iter().for_each(thread::at_exit);
        thread::with_name(|name| named(thread_number(), name));
    }

    fn wake(&self) {
        self.backpressure.has_work.wake();
    }

    fn wait_for_room(&self) -> bool {
        self.backpressure.wait(&self.memory)
    }

    #[inline]
    fn must_pause(&self) -> bool {
        self.gpu.is_attach_due()
    }

    fn pause(&self) {
        self.gpu.wait_for_attach(|| self.wake());
    }

    #[inline]
    fn after_outermost(&self, now: u64) {
        self.flush_if_worker(now);
    }

    fn on_rare_event(&self) {
        self.gpu.check_for_cuda();
    }

    fn forked() {
        Self::abandon();
        IS_FORKED.store(true, Relaxed);
    }
}

/// The clock that CUPTI is given. It is never steered, so that its times can be turned back into ticks.
#[cfg(feature = "gpu")]
static CUPTI_CLOCK: std::sync::LazyLock<clock::TickConverter> =
    std::sync::LazyLock::new(|| clock::TickConverter::new(CLOCK));

#[cfg(feature = "gpu")]
impl range_gpu::GpuHost for Recorder {
    fn get() -> &'static Self {
        Self::get()
    }

    fn gpu(&self) -> &range_gpu::GpuThread {
        &self.gpu
    }

    fn time_of(ticks: u64) -> u64 {
        CUPTI_CLOCK.time(ticks)
    }

    fn ticks_of(time: u64) -> u64 {
        CUPTI_CLOCK.ticks(time)
    }

    fn attached(&'static self) {
        self.up_to_date(|state, _| state.collector.time_again());
    }

    fn is_closing(&self) -> bool {
        self.closing.load(Relaxed) != 0
    }
}
