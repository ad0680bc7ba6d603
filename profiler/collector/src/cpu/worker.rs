//! A thread for the work that would hold the collector up, or that opens files.

use range_sys::fork::Busy;
use range_sys::guard::ReentrancyGuard;
use range_sys::thread;
use std::collections::VecDeque;
use std::ffi::CStr;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, mpsc};

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// The jobs that have yet to run. `None` ends the thread. A channel would allocate while its receiver
/// waits, which [`Busy::idle`] doesn't allow.
struct Queue<S> {
    jobs: Mutex<VecDeque<Option<Job<S>>>>,
    has_job: Condvar,
}

impl<S> Queue<S> {
    fn push(&self, job: Option<Job<S>>) {
        _ = self.jobs.lock().map(|mut jobs| jobs.push_back(job));
        self.has_job.notify_one();
    }

    fn pop(&self) -> Option<Job<S>> {
        self.has_job.wait_while(self.jobs.lock().ok()?, |jobs| jobs.is_empty()).ok()?.pop_front()?
    }
}

/// Runs jobs in order, on a state of the type `S`. The thread starts with the first job, and ends
/// after the last when this is dropped.
pub struct Worker<S> {
    name: &'static CStr,
    queue: Option<Arc<Queue<S>>>,
}

impl<S: Default + 'static> Worker<S> {
    pub fn new(name: &'static CStr) -> Self {
        Self { name, queue: None }
    }

    /// The job is dropped if no thread can be had.
    pub fn run(&mut self, job: impl FnOnce(&mut S) + Send + 'static) {
        self.queue = self.queue.take().or_else(|| start(self.name));
        if let Some(queue) = &self.queue {
            queue.push(Some(Box::new(job)));
        }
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
}

impl<S> Worker<S> {
    pub fn stop(&mut self) {
        self.queue.take().inspect(|queue| queue.push(None));
    }
}

impl<S> Drop for Worker<S> {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A thread of `std` would allocate before it is guarded, and that would count as the program's.
fn start<S: Default + 'static>(name: &'static CStr) -> Option<Arc<Queue<S>>> {
    let queue = Arc::new(Queue { jobs: Mutex::default(), has_job: Condvar::new() });
    let handed_over = &*Box::leak(Box::new(Mutex::new(Some((Busy::begin(), queue.clone())))));
    let take = move || handed_over.lock().ok()?.take();
    let work = move || {
        // The destructors of its thread-locals call the allocator too, which may be marked.
        std::mem::forget(ReentrancyGuard::enter());
        thread::isolate(name);
        let Some((busy, queue)) = take() else { return };
        let mut state = S::default();
        while let Some(job) = busy.idle(|| queue.pop()) {
            // A damaged binary may make a job panic, which must not end the program.
            _ = panic::catch_unwind(AssertUnwindSafe(|| job(&mut state)));
        }
    };
    if !thread::spawn_bare(Box::leak(Box::new(work))) {
        take();
        return None;
    }
    Some(queue)
}
