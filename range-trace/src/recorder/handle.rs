//! The owner's end of a session.

use super::gpu;
use super::host::PROBE;
use super::session::{Session, SessionFile};
use super::shared::{Locked, NAMES_TIMEOUT, Recorder};
use crate::os;
use range_collector::clock;
use range_core::backend::{self, Installed, ReentrancyGuard};
use range_report::event::{Event, EventKind, Process, Sink, State, Time};
use range_report::{Analysis, Summary};
use std::{io, mem, process};

/// Keeps a session going, until the handle is finished or dropped.
pub struct Handle {
    recorder: &'static Recorder,
    id: u64,
    pid: u32,
    has_thread: bool,
    _installed: Installed,
}

impl Handle {
    /// Starts a session that only adds the events up.
    pub fn without_file() -> Self {
        let _guard = ReentrancyGuard::enter();
        let (handle, thread) = Self::new(Some(Analysis::default()), None, String::new());
        if let Err(error) = thread {
            os::warn(format_args!("cannot start a thread, so ranges may be lost: {error}"));
        }
        handle
    }

    /// Starts a session that writes a file. It fails if the first bytes can't be written.
    #[cfg(feature = "files")]
    pub fn with_file(analysis: Option<Analysis>, file: Box<dyn SessionFile>) -> io::Result<Self> {
        let _guard = ReentrancyGuard::enter();
        let (mut handle, thread) = Self::new(analysis, Some(file), os::host_name());
        thread?;
        let has_failed = handle.with(|session, time| {
            session.flush(time);
            session.file.as_ref().is_some_and(|file| file.has_failed())
        });
        if has_failed == Some(true) {
            handle.finish().transpose()?;
        }
        Ok(handle)
    }

    /// Also gives the result of starting the collector's thread.
    fn new(
        analysis: Option<Analysis>,
        file: Option<Box<dyn SessionFile>>,
        host: String,
    ) -> (Self, io::Result<()>) {
        // Whatever takes a while, as the first read of the clock does, comes before the wall time begins.
        clock::now();
        let process = Process {
            name: os::program_name(),
            host,
            has_wall_clock: true,
            muted: backend::muted_sites().iter().map(|site| site.name().into()).collect(),
            filter: os::variable("NVTX_RANGE_FILTER").unwrap_or_default(),
            ..Process::default()
        };
        // The backend is installed before the recorder is used, since only then does it hear of a `fork`.
        let _installed = backend::install(&PROBE);
        let recorder = Recorder::get();
        let thread = recorder.acquire_thread();
        gpu::watch(recorder);
        let id = recorder.up_to_date(|Locked { collector, sessions }, _| {
            if sessions.open.is_empty() {
                collector.set_clock();
            }
            // Each session gets the first calls of every site timed.
            collector.time_again();
            let time = collector.now();
            let mut session = Session::new(analysis, file, time);
            session.send(EventKind::Process(&process), time);
            collector.threads().for_each(|(key, kind)| session.event(&Event::new(kind, key, time)));
            if !range_core::is_enabled() {
                session.send(EventKind::State(State::SwitchedOff), time);
            }
            let id = session.id;
            sessions.open.push(session);
            id
        });
        (Self { recorder, id, pid: process::id(), has_thread: thread.is_ok(), _installed }, thread)
    }

    /// Lets the session go on until the process ends. If it has no file, it then prints its report.
    #[cfg(any(unix, windows))]
    pub fn until_exit(self) {
        self.with(|session, _| session.prints_report = session.file.is_none());
        mem::forget(self);
    }

    /// Whether this is the child of a `fork`, in which the session is still the parent's.
    pub fn is_inherited(&self) -> bool {
        self.pid != process::id()
    }

    fn with_state<R>(&self, work: impl FnOnce(&mut Locked, Time) -> Option<R>) -> Option<R> {
        let _guard = ReentrancyGuard::enter();
        (!self.is_inherited()).then_some(self.recorder)?.up_to_date(work)
    }

    /// Calls `work` once the session has had every event up to the time that it gets.
    fn with<R>(&self, work: impl FnOnce(&mut Session, Time) -> R) -> Option<R> {
        self.with_state(|state, time| Some(work(self.session(state)?, time)))
    }

    fn session<'a>(&self, state: &'a mut Locked) -> Option<&'a mut Session> {
        state.sessions.open.iter_mut().find(|session| session.id == self.id)
    }

    pub fn summary(&self) -> Summary {
        let _guard = ReentrancyGuard::enter();
        if !self.is_inherited() {
            gpu::note_if_missed(self.recorder);
            self.recorder.gpu.flush(false);
        }
        // The slow part works on a copy, so that it holds no thread up.
        let copy = self.with_state(|state, time| {
            Some((self.session(state)?.without_file(), state.collector.pending_names(), time))
        });
        let finished = copy.and_then(|(copy, names, time)| {
            names.wait(NAMES_TIMEOUT);
            copy.finish(time).ok()
        });
        finished.unwrap_or_default().summary()
    }

    pub fn reset(&self) {
        self.with_state(|state, time| {
            state.collector.time_again();
            self.session(state).map(|session| session.reset(time))
        });
    }

    /// Ends the session. It gives `None` if that is the parent's, or has been finished already.
    pub fn finish(&mut self) -> Option<io::Result<Analysis>> {
        let _guard = ReentrancyGuard::enter();
        // One kernel that is still running would hold back all the records in its buffer.
        if self.with(|session, _| session.file.is_some()) == Some(true) {
            gpu::note_if_missed(self.recorder);
            self.recorder.gpu.flush(true);
        }
        let result = self.with_state(|Locked { collector, sessions }, time| {
            let open = sessions.open.extract_if(.., |session| session.id == self.id).next();
            if open.as_ref().is_some_and(|session| session.file.is_some()) {
                collector.pending_names().wait(NAMES_TIMEOUT);
            }
            if sessions.open.is_empty() {
                collector.shrink();
            }
            let closed =
                || Some(sessions.closed.extract_if(.., |(id, _)| *id == self.id).next()?.1);
            open.map(|session| session.finish(time)).or_else(closed)
        });
        if !self.is_inherited() && mem::take(&mut self.has_thread) {
            self.recorder.release_thread();
        }
        result
    }
}

/// A whole trace of the newest events, if some session keeps those.
#[cfg(all(feature = "files", any(unix, windows)))]
pub fn newest_trace() -> Option<Vec<u8>> {
    let _guard = ReentrancyGuard::enter();
    Recorder::get().up_to_date(|Locked { collector, sessions }, time| {
        collector.pending_names().wait(NAMES_TIMEOUT / 10);
        sessions.open.iter_mut().find_map(|session| {
            session.flush(time);
            session.file.as_mut()?.newest()
        })
    })
}

impl Drop for Handle {
    fn drop(&mut self) {
        let _guard = ReentrancyGuard::enter();
        self.finish();
    }
}
