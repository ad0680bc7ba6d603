//! How the rest of the recorder reaches the thread that has CUPTI.

use crate::event::State;
use crate::lock::lock;
use range_backend_cupti::{Flush, is_driver_loaded};
use std::mem;
use std::sync::Mutex;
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

pub struct GpuLink {
    phase: Mutex<Phase>,
    /// What the thread has to tell the listeners.
    pub states: Mutex<Vec<State>>,
}

impl GpuLink {
    pub const fn new() -> Self {
        Self { phase: Mutex::new(Phase::Idle), states: Mutex::new(Vec::new()) }
    }

    /// Has [`look`](Self::look) call `start` once the program has loaded CUDA.
    pub fn watch(&self, start: fn(Receiver<Request>)) {
        let mut phase = lock(&self.phase);
        if matches!(*phase, Phase::Idle) {
            *phase = Phase::Watching(start);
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

    /// Returns `true` if it has to be called again soon.
    pub fn look(&self) -> bool {
        let Phase::Watching(start) = *lock(&self.phase) else { return false };
        if let Some(requests) = is_driver_loaded().then(|| self.connect()).flatten() {
            start(requests);
        }
        true
    }

    /// Has CUPTI's records written to a log.
    pub fn flush(&self, flush: Flush) {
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
