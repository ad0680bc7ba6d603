//! A thread for the work that would hold the collector up, or that opens files.

use range_sys::guard::ReentrancyGuard;
use range_sys::thread;
use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// Runs jobs in order, on a state of the type `S`. The thread starts with the first job, and ends
/// after the last when this is dropped.
pub struct Worker<S> {
    name: &'static CStr,
    jobs: Option<Sender<Job<S>>>,
}

impl<S: Default + 'static> Worker<S> {
    pub fn new(name: &'static CStr) -> Self {
        Self { name, jobs: None }
    }

    /// The job is dropped if no thread can be had.
    pub fn run(&mut self, job: impl FnOnce(&mut S) + Send + 'static) {
        let name = self.name;
        _ = self.jobs.get_or_insert_with(|| start(name)).send(Box::new(job));
    }

    /// Waits for the job's result.
    pub fn call<R: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> R + Send + 'static,
    ) -> Option<R> {
        let (sender, receiver) = mpsc::channel();
        self.run(move |_| _ = sender.send(job()));
        receiver.recv().ok()
    }

    pub fn stop(&mut self) {
        self.jobs = None;
    }
}

/// A thread of `std` would allocate before it is guarded, and that would count as the program's.
fn start<S: Default + 'static>(name: &'static CStr) -> Sender<Job<S>> {
    let (sender, receiver) = mpsc::channel::<Job<S>>();
    let receiver = &*Box::leak(Box::new(Mutex::new(Some(receiver))));
    let take = move || receiver.lock().ok()?.take();
    let work = move || {
        // The destructors of its thread-locals call the allocator too, which may be marked.
        std::mem::forget(ReentrancyGuard::enter());
        thread::isolate(name);
        // A damaged binary may make a job panic, which must not end the program.
        _ = std::panic::catch_unwind(|| {
            let mut state = S::default();
            take().into_iter().flatten().for_each(|job| job(&mut state));
        });
    };
    if !thread::spawn_bare(Box::leak(Box::new(work))) {
        take();
    }
    sender
}
