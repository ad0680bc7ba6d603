//! The owner's end of a listener.

use super::clock::{CLOCK, Timeline};
use super::collector::Collector;
use super::gpu;
use super::host::PROBE;
use super::hub::Hub;
use super::listener::Listener;
use crate::analyze::Pipeline;
use crate::event::{Process, REVISION, State};
use crate::os;
use crate::report::Summary;
use crate::write::TraceFile;
use range_backend_cupti::Flush;
use range_core::backend::{self, Installed, ReentrancyGuard};
use std::sync::LazyLock;
use std::{io, mem, process};

/// Sends this process's events to a pipeline, until it is finished or dropped.
pub struct Listening {
    hub: &'static Hub,
    id: u64,
    pid: u32,
    needs_thread: bool,
    _installed: Installed,
}

impl Listening {
    pub fn without_file() -> Self {
        let _guard = ReentrancyGuard::enter();
        let (listening, thread) = Self::new(None);
        _ = thread.inspect_err(|error| {
            os::warn(format_args!("cannot start a thread, so ranges may be lost: {error}"))
        });
        listening
    }

    pub fn to_file(file: TraceFile) -> io::Result<Self> {
        let _guard = ReentrancyGuard::enter();
        let (mut listening, thread) = Self::new(Some(file));
        thread?;
        let has_failed = listening.with(|listener, _| {
            listener.pipeline.flush();
            listener.pipeline.has_failed()
        });
        if has_failed == Some(true) {
            listening.finish().transpose()?;
        }
        Ok(listening)
    }

    /// Also gives the result of starting the hub's thread.
    fn new(file: Option<TraceFile>) -> (Self, io::Result<()>) {
        // What takes a while comes before the wall time begins.
        LazyLock::force(&CLOCK);
        let process = Process {
            revision: REVISION,
            pid: process::id(),
            name: os::program_name(),
            host: os::host_name(),
            muted: backend::muted_sites().iter().map(|site| site.name().into()).collect(),
            filter: os::variable("NVTX_RANGE_FILTER").unwrap_or_default(),
            ..Process::default()
        };
        // The backend is installed before the hub is used, since only then does it hear of a `fork`.
        let _installed = backend::install(&PROBE);
        let hub = Hub::get();
        let thread = hub.need_thread();
        gpu::watch(hub);
        let id = hub.up_to_date(|collector, ticks| {
            // Each listener gets the first calls of every site whole.
            collector.time_again(ticks);
            let mut listener =
                Listener::new(Pipeline::new(file), Timeline::new(), process, collector.threads());
            if !range_core::is_enabled() {
                listener.state(State::SwitchedOff, ticks);
            }
            let id = listener.id;
            collector.listeners.push(listener);
            id
        });
        (Self { hub, id, pid: process::id(), needs_thread: thread.is_ok(), _installed }, thread)
    }

    /// Makes it go on until the process ends, and then print its summary if it has no file.
    #[cfg(any(unix, windows))]
    pub fn until_exit(self) {
        self.with(|listener, _| listener.prints_report = !listener.pipeline.has_file());
        mem::forget(self);
    }

    /// In the child of a `fork`, the listener is still the parent's.
    pub fn is_inherited(&self) -> bool {
        self.pid != process::id()
    }

    fn with_collector<R>(&self, work: impl FnOnce(&mut Collector, u64) -> Option<R>) -> Option<R> {
        let _guard = ReentrancyGuard::enter();
        (!self.is_inherited()).then_some(self.hub)?.up_to_date(work)
    }

    fn flush_gpu(&self, flush: Flush) {
        let _guard = ReentrancyGuard::enter();
        if !self.is_inherited() {
            self.hub.gpu.flush(flush);
        }
    }

    fn listener<'a>(&self, collector: &'a mut Collector) -> Option<&'a mut Listener> {
        collector.listeners.iter_mut().find(|listener| listener.id == self.id)
    }

    /// Calls `work` once the listener has had every event up to the ticks that it gets.
    fn with<R>(&self, work: impl FnOnce(&mut Listener, u64) -> R) -> Option<R> {
        self.with_collector(|collector, ticks| Some(work(self.listener(collector)?, ticks)))
    }

    pub fn summary(&self) -> Summary {
        let _guard = ReentrancyGuard::enter();
        self.flush_gpu(Flush::Finished);
        // The slow part holds no thread up.
        let copy = self.with(|listener, ticks| (listener.without_file(), ticks));
        copy.and_then(|(copy, ticks)| copy.finish(ticks).ok()).unwrap_or_default().summary()
    }

    pub fn reset(&self) {
        self.with_collector(|collector, ticks| {
            collector.time_again(ticks);
            self.listener(collector)
                .map(|listener| listener.pipeline.reset(listener.timeline.time(ticks)))
        });
    }

    /// Completes the file. `None` if it is the parent's, or has been finished already.
    pub fn finish(&mut self) -> Option<io::Result<Pipeline>> {
        let _guard = ReentrancyGuard::enter();
        // One piece of work that is still running would hold back all the others in its buffer.
        if self.with(|listener, _| listener.pipeline.has_file()) == Some(true) {
            self.flush_gpu(Flush::Forced);
        }
        let result = self.with_collector(|collector, ticks| {
            let open = collector.listeners.extract_if(.., |listener| listener.id == self.id).next();
            collector.tidy();
            open.map(|listener| listener.finish(ticks))
                .or_else(|| collector.closed.remove(&self.id))
        });
        if !self.is_inherited() && mem::take(&mut self.needs_thread) {
            self.hub.release_thread();
        }
        result
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _guard = ReentrancyGuard::enter();
        self.finish();
    }
}
