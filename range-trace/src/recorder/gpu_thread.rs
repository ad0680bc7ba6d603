//! The recorder's handle on the *GPU thread*, which attaches CUPTI and asks it for its records.

use super::wakeup::Wakeup;
use crate::lock::lock;
use range_backend_cupti::{Flush, does_exit_wait_for_attach, has_cuda_run, is_driver_loaded};
use range_report::event::{NoGpuTime, State};
use range_sys::os::wait_until;
use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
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
    /// The program has not loaded CUDA. The function starts the thread once it has.
    Watching(fn(Receiver<Request>)),
    Running(Sender<Request>),
    /// The process is ending.
    Over,
}

/// The usual time to wait for the thread. CUPTI may never answer, if a signal has stopped another
/// thread inside it.
pub const TIMEOUT: Duration = Duration::from_secs(5);

// The steps of a late attach, which is one that waits for the program to load CUDA. Marked threads
// read the step, so it is an atomic and not behind a lock.
const SETTLED: u8 = 0;
const WATCHING: u8 = 1;
/// The program has loaded CUDA.
const DUE: u8 = 2;
/// A thread of the program is waiting for the attach.
const AWAITED: u8 = 3;

#[derive(Default)]
pub struct GpuThread {
    attach: AtomicU8,
    phase: Mutex<Phase>,
    /// What the thread has to tell the sessions.
    pub states: Mutex<Vec<State>>,
}

impl GpuThread {
    /// Makes [`start_if_due`](Self::start_if_due) call `start` once the program has loaded CUDA.
    pub fn watch(&self, start: fn(Receiver<Request>)) {
        let mut phase = lock(&self.phase);
        if matches!(*phase, Phase::Idle) {
            *phase = Phase::Watching(start);
            self.attach.store(WATCHING, Relaxed);
        }
    }

    /// Gives a new GPU thread its channel of requests, if such a thread is still wanted.
    pub fn connect(&self) -> Option<Receiver<Request>> {
        let mut phase = lock(&self.phase);
        let (sender, receiver) =
            matches!(*phase, Phase::Idle | Phase::Watching(_)).then(mpsc::channel)?;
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
    /// the attach may need a lock that this thread holds.
    #[cold]
    pub fn wait_for_attach(&self, collector: &Wakeup) {
        _ = self.attach.compare_exchange(DUE, AWAITED, Relaxed, Relaxed);
        collector.wake();
        wait_until(TIMEOUT, || !self.is_attach_due());
        self.set_attached();
    }

    pub fn set_attached(&self) {
        self.attach.store(SETTLED, Relaxed);
    }

    /// The collector calls this to start a late attach. Returns `true` while the program has yet to
    /// load CUDA, so that it has to be called again soon.
    pub fn start_if_due(&self) -> bool {
        let Phase::Watching(start) = *lock(&self.phase) else { return false };
        self.check_for_cuda();
        // An exit in the middle of the attach would crash. In a shared library nothing makes an
        // exit wait, so the attach begins only while a thread of the program is blocked on it.
        let needed = if does_exit_wait_for_attach() { DUE } else { AWAITED };
        if let Some(requests) =
            (self.attach.load(Relaxed) >= needed).then(|| self.connect()).flatten()
        {
            start(requests);
        }
        true
    }

    /// Reports that GPU time is missing, if the program has used CUDA and the attach has not begun.
    fn note_if_missed(&self) {
        if matches!(*lock(&self.phase), Phase::Watching(_)) && has_cuda_run() {
            lock(&self.states).push(State::NoGpuTime(NoGpuTime::Late));
        }
    }

    pub fn take_states(&self) -> Vec<State> {
        mem::take(&mut *lock(&self.states))
    }

    /// Makes CUPTI hand over its records, which go to a log. `with_unfinished` also takes the
    /// buffers in which some work is still running.
    pub fn flush(&self, with_unfinished: bool) {
        let flush = if with_unfinished { Flush::Forced } else { Flush::Finished };
        self.note_if_missed();
        let sender =
            if let Phase::Running(sender) = &*lock(&self.phase) { sender.clone() } else { return };
        ask(&sender, Some(flush), TIMEOUT);
    }

    /// Takes the last records, and detaches CUPTI until a session wants it again.
    pub fn stop(&self) {
        self.change(Phase::Idle, TIMEOUT);
    }

    /// Takes the last records, and detaches CUPTI for good.
    pub fn close(&self, timeout: Duration) {
        self.change(Phase::Over, timeout);
    }

    fn change(&self, new: Phase, timeout: Duration) {
        self.note_if_missed();
        self.set_attached();
        let mut phase = lock(&self.phase);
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
