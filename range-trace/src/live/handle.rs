//! The owner's end of a listener.

use super::backend::{RECORDER, range_cost};
use super::hub::Hub;
use super::inside::Inside;
use super::listener::Listener;
use crate::event::Process;
use crate::format::TraceFile;
use crate::os;
use crate::pipeline::Pipeline;
use crate::summary::Summary;
use range_core::backend::{self, Installed, ReentrancyGuard};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::{io, mem, process};

/// Sends this process's events to a pipeline, until it is finished or dropped.
pub struct Listening {
    hub: &'static Hub,
    id: u64,
    pid: u32,
    writer: Option<Writer>,
    _installed: Installed,
}

/// The thread that empties the queue for a recording.
struct Writer {
    thread: JoinHandle<()>,
    stop: Arc<AtomicBool>,
}

impl Writer {
    fn spawn(hub: &'static Hub) -> io::Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let write = move || {
            let _guard = ReentrancyGuard::enter();
            hub.write(&stopped);
        };
        let builder = thread::Builder::new().name("range-trace".into());
        let thread = os::without_signals(|| builder.spawn(write))?;
        hub.add_writer();
        Ok(Self { thread, stop })
    }

    fn join(self, hub: &Hub) {
        self.stop.store(true, Relaxed);
        hub.remove_writer();
        _ = self.thread.join();
    }
}

impl Listening {
    pub fn without_file() -> Self {
        let _guard = ReentrancyGuard::enter();
        Self::new(backend::install(&RECORDER), None, None)
    }

    pub fn to_file(file: TraceFile) -> io::Result<Self> {
        let _guard = ReentrancyGuard::enter();
        let installed = backend::install(&RECORDER);
        // This takes a while, so it comes before the wall time begins.
        let writer = Writer::spawn(Hub::get())?;
        let mut listening = Self::new(installed, Some(file), Some(writer));
        let has_failed = listening.with(|listener, _| {
            listener.pipeline.flush();
            listener.pipeline.has_failed()
        });
        if has_failed == Some(true) {
            listening.finish().transpose()?;
        }
        Ok(listening)
    }

    /// The backend is installed before the hub is used, since only then does it hear of a `fork`.
    fn new(_installed: Installed, file: Option<TraceFile>, writer: Option<Writer>) -> Self {
        let (hub, pid) = (Hub::get(), process::id());
        let process = Process {
            pid,
            name: os::program_name(),
            host: os::host_name(),
            range_cost_ns: range_cost(),
            muted: backend::muted_sites().iter().map(|site| site.name().into()).collect(),
            filter: os::variable("NVTX_RANGE_FILTER").unwrap_or_default(),
            ..Process::default()
        };
        let id = hub.add(|threads| Listener::new(Pipeline::new(file), process, threads));
        Self { hub, id, pid, writer, _installed }
    }

    /// In the child of a `fork`, the listener is still the parent's.
    pub fn is_inherited(&self) -> bool {
        self.pid != process::id()
    }

    /// Calls `work` once the listener has had every event up to the ticks that it gets.
    fn with<R>(&self, work: impl FnOnce(&mut Listener, u64) -> R) -> Option<R> {
        let _guard = ReentrancyGuard::enter();
        (!self.is_inherited()).then_some(self.hub)?.up_to_date(|listeners, ticks| {
            Some(work(listeners.all.iter_mut().find(|listener| listener.id == self.id)?, ticks))
        })
    }

    pub fn summary(&self) -> Summary {
        let _guard = ReentrancyGuard::enter();
        // The slow part holds no thread up.
        let copy = self.with(|listener, ticks| listener.copy_finished(ticks));
        copy.unwrap_or_default().summary()
    }

    pub fn reset(&self) {
        self.with(|listener, ticks| listener.pipeline.reset(listener.timeline.time(ticks)));
    }

    /// Completes the file. `None` if it is the parent's, or has been finished already.
    pub fn finish(&mut self) -> Option<io::Result<Pipeline>> {
        let _guards = (ReentrancyGuard::enter(), Inside::enter());
        if self.is_inherited() {
            // The thread isn't here.
            mem::forget(self.writer.take());
            return None;
        }
        let result = self.hub.up_to_date(|listeners, ticks| {
            let open = listeners.all.extract_if(.., |listener| listener.id == self.id).next();
            open.map(|listener| listener.finish(ticks))
                .or_else(|| listeners.closed.remove(&self.id))
        });
        self.writer.take().into_iter().for_each(|writer| writer.join(self.hub));
        self.hub.tidy();
        result
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _guard = ReentrancyGuard::enter();
        self.finish();
    }
}
