//! The handle on the GPU thread, which attaches CUPTI and asks it for its records.

use range_backend_cupti::{Flush, does_exit_wait_for_attach, is_driver_loaded};
use range_sys::flag;
use range_sys::os::{self, wait_until};
use std::mem;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A request to the GPU thread, which answers by dropping `_done`.
pub struct Request {
    /// `None` asks the thread to detach CUPTI and end.
    pub flush: Option<Flush>,
    _done: Sender<()>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    /// The program has not loaded CUDA. The thread starts once it has.
    Watching,
    Running(Sender<Request>),
    /// The process is ending.
    Over,
}

/// The usual time to wait for the thread. CUPTI may never answer, if a signal has stopped another
/// thread inside it.
const TIMEOUT: Duration = Duration::from_secs(5);

// The steps of a late attach, which is one that waits for the program to load CUDA. Marked threads
// read the step, so it is an atomic and not behind a lock.
const SETTLED: u8 = 0;
const WATCHING: u8 = 1;
/// The program has loaded CUDA.
const DUE: u8 = 2;
/// A thread of the program is waiting for the attach.
const AWAITED: u8 = 3;

/// The state of one process's GPU thread. The [crate documentation](crate) has an example.
#[derive(Default)]
pub struct GpuThread {
    attach: AtomicU8,
    phase: Mutex<Phase>,
}

/// What `NVTX_RANGE_GPU` says, if it is set.
pub fn setting() -> Option<bool> {
    os::variable(c"NVTX_RANGE_GPU").map(|value| flag::is_on("NVTX_RANGE_GPU", &value))
}

impl GpuThread {
    fn phase(&self) -> MutexGuard<'_, Phase> {
        self.phase.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Like [`watch`](crate::watch), but leaves the attach to [`start_if_due`](crate::start_if_due) in
    /// any case. So it never calls the global allocator.
    pub fn watch_lazily(&self) {
        let mut phase = self.phase();
        if matches!(*phase, Phase::Idle) && setting() != Some(false) {
            *phase = Phase::Watching;
            self.attach.store(WATCHING, Relaxed);
        }
    }

    /// Gives a new GPU thread its channel of requests, if such a thread is still wanted.
    pub(crate) fn connect(&self) -> Option<Receiver<Request>> {
        let mut phase = self.phase();
        let (sender, receiver) =
            matches!(*phase, Phase::Idle | Phase::Watching).then(mpsc::channel)?;
        *phase = Phase::Running(sender);
        Some(receiver)
    }

    /// Notices whether the program has loaded CUDA. It doesn't allocate.
    pub fn check_for_cuda(&self) {
        if self.attach.load(Relaxed) == WATCHING && is_driver_loaded() {
            _ = self.attach.compare_exchange(WATCHING, DUE, Relaxed, Relaxed);
        }
    }

    /// Whether a range that begins now has to [wait](Self::wait_for_attach).
    #[inline]
    pub fn is_attach_due(&self) -> bool {
        self.attach.load(Relaxed) >= DUE
    }

    /// Blocks a thread of the program until CUPTI is attached. It gives up after a while, because
    /// the attach may need a lock that this thread holds. `start` has to make another thread call
    /// [`start_if_due`](crate::start_if_due).
    #[cold]
    pub fn wait_for_attach(&self, start: impl FnOnce()) {
        _ = self.attach.compare_exchange(DUE, AWAITED, Relaxed, Relaxed);
        start();
        wait_until(TIMEOUT, || !self.is_attach_due());
        self.set_attached();
    }

    pub(crate) fn set_attached(&self) {
        self.attach.store(SETTLED, Relaxed);
    }

    /// Whether the program has yet to load CUDA, or the attach has yet to begin.
    pub(crate) fn is_watching(&self) -> bool {
        matches!(*self.phase(), Phase::Watching)
    }

    /// Like [`connect`](Self::connect), but only if the program has loaded CUDA.
    pub(crate) fn connect_if_due(&self) -> Option<Receiver<Request>> {
        self.check_for_cuda();
        // An exit in the middle of the attach would crash. In a shared library nothing makes an
        // exit wait, so the attach begins only while a thread of the program is blocked on it.
        let needed = if does_exit_wait_for_attach() { DUE } else { AWAITED };
        (self.attach.load(Relaxed) >= needed).then(|| self.connect())?
    }

    /// Makes CUPTI hand over its records, which go to a log. `with_unfinished` also takes the
    /// buffers in which some work is still running.
    pub fn flush(&self, with_unfinished: bool) {
        let flush = if with_unfinished { Flush::Forced } else { Flush::Finished };
        let sender =
            if let Phase::Running(sender) = &*self.phase() { sender.clone() } else { return };
        ask(&sender, Some(flush), TIMEOUT);
    }

    /// Takes the last records, and detaches CUPTI until a recording wants it again.
    pub fn stop(&self) {
        self.change(Phase::Idle, TIMEOUT);
    }

    /// Takes the last records, and detaches CUPTI for good. It waits for that for `timeout`, or
    /// else for the usual five seconds.
    pub fn close(&self, timeout: Option<Duration>) {
        self.change(Phase::Over, timeout.unwrap_or(TIMEOUT));
    }

    fn change(&self, new: Phase, timeout: Duration) {
        self.set_attached();
        let mut phase = self.phase();
        if !matches!(*phase, Phase::Over)
            && let Phase::Running(sender) = mem::replace(&mut *phase, new)
        {
            drop(phase);
            ask(&sender, None, timeout);
        }
    }
}

fn ask(thread: &Sender<Request>, flush: Option<Flush>, timeout: Duration) {
    let (_done, answer) = mpsc::channel();
    if thread.send(Request { flush, _done }).is_ok() {
        _ = answer.recv_timeout(timeout);
    }
}
