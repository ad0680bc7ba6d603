//! How the rest of the recorder reaches the thread that has CUPTI.

use super::bell::Bell;
use crate::event::{Obstacle, State};
use crate::lock::lock;
use range_backend_cupti::{Flush, does_exit_wait_for_attach, has_cuda_run, is_driver_loaded};
use range_sys::os::wait_until;
use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

/// That thread answers by dropping `_done`.
pub struct Request {
    /// `None` asks it to let go of CUPTI, and end.
    pub flush: Option<Flush>,
    _done: Sender<()>,
}

enum Phase {
    Idle,
    /// The program has not loaded CUDA. The function starts the thread once it has.
    Watching(fn(Receiver<Request>)),
    Running(Sender<Request>),
    /// The process is ending.
    Over,
}

/// The usual time to wait for the thread. CUPTI may never answer if a signal has stopped another inside it.
pub const PATIENCE: Duration = Duration::from_secs(5);

// The steps of a late attach. Marked threads read them, and so take no lock.
const SETTLED: u8 = 0;
const WATCHING: u8 = 1;
/// The program has loaded CUDA.
const DUE: u8 = 2;
/// A thread of the program is waiting for the attach.
const AWAITED: u8 = 3;

pub struct GpuLink {
    attach: AtomicU8,
    phase: Mutex<Phase>,
    /// What the thread has to tell the listeners.
    pub states: Mutex<Vec<State>>,
}

impl GpuLink {
    pub const fn new() -> Self {
        Self {
            attach: AtomicU8::new(SETTLED),
            phase: Mutex::new(Phase::Idle),
            states: Mutex::new(Vec::new()),
        }
    }

    /// Has [`serve`](Self::serve) call `start` once the program has loaded CUDA, and waits for the attach.
    pub fn watch(&self, start: fn(Receiver<Request>)) {
        let mut phase = lock(&self.phase);
        if matches!(*phase, Phase::Idle) {
            *phase = Phase::Watching(start);
            self.attach.store(WATCHING, Relaxed);
        }
    }

    /// Gives the requests for a new thread, if that is still wanted.
    pub fn connect(&self) -> Option<Receiver<Request>> {
        let mut phase = lock(&self.phase);
        let (sender, receiver) =
            matches!(*phase, Phase::Idle | Phase::Watching(_)).then(mpsc::channel)?;
        *phase = Phase::Running(sender);
        Some(receiver)
    }

    /// Notices whether the program has loaded CUDA. It doesn't allocate.
    pub fn look(&self) {
        if self.attach.load(Relaxed) == WATCHING && is_driver_loaded() {
            _ = self.attach.compare_exchange(WATCHING, DUE, Relaxed, Relaxed);
        }
    }

    /// Whether a range that begins now has to [wait](Self::wait_for_attach).
    #[inline]
    pub fn is_due(&self) -> bool {
        self.attach.load(Relaxed) >= DUE
    }

    /// It gives up after a while, because the attach may need a lock that this thread has.
    #[cold]
    pub fn wait_for_attach(&self, collector: &Bell) {
        _ = self.attach.compare_exchange(DUE, AWAITED, Relaxed, Relaxed);
        collector.ring();
        wait_until(PATIENCE, || !self.is_due());
        self.set_attached();
    }

    pub fn set_attached(&self) {
        self.attach.store(SETTLED, Relaxed);
    }

    /// The collector's part in a late attach. Returns `true` if it has to be called again soon.
    pub fn serve(&self) -> bool {
        let Phase::Watching(start) = *lock(&self.phase) else { return false };
        self.look();
        // In a shared library, only a thread that waits is sure not to exit in the middle.
        let least = if does_exit_wait_for_attach() { DUE } else { AWAITED };
        if let Some(requests) =
            (self.attach.load(Relaxed) >= least).then(|| self.connect()).flatten()
        {
            start(requests);
        }
        true
    }

    /// Says so if the program has used CUDA, and the attach has not begun.
    fn note_if_missed(&self) {
        if matches!(*lock(&self.phase), Phase::Watching(_)) && has_cuda_run() {
            lock(&self.states).push(State::NoGpuTime(Obstacle::Late));
        }
    }

    /// Has CUPTI's records written to a log.
    pub fn flush(&self, flush: Flush) {
        self.note_if_missed();
        let sender =
            if let Phase::Running(sender) = &*lock(&self.phase) { sender.clone() } else { return };
        ask(&sender, Some(flush), PATIENCE);
    }

    /// Writes the last records, and lets go of CUPTI until a recording wants it again.
    pub fn stop(&self) {
        self.change(Phase::Idle, PATIENCE);
    }

    /// The same for good.
    pub fn close(&self, patience: Duration) {
        self.change(Phase::Over, patience);
    }

    fn change(&self, new: Phase, patience: Duration) {
        self.note_if_missed();
        self.set_attached();
        let mut phase = lock(&self.phase);
        if !matches!(*phase, Phase::Over)
            && let Phase::Running(sender) = mem::replace(&mut *phase, new)
        {
            drop(phase);
            ask(&sender, None, patience);
        }
    }
}

fn ask(thread: &Sender<Request>, flush: Option<Flush>, patience: Duration) {
    let (_done, answer) = mpsc::channel();
    if thread.send(Request { flush, _done }).is_ok() {
        _ = answer.recv_timeout(patience);
    }
}
