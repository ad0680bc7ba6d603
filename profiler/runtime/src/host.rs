//! Connects the probe to the command's memory. Unless the program uses CUDA, this starts no thread.

use crate::region;
use range_core::backend::{self, Backend};
use range_gpu::{GpuHost, GpuThread};
use range_probe::{Host, Memory, Probe, ProcessId, SHORT, ThisThread, cpu};
use range_sys::atomic_ref::AtomicRef;
use range_sys::once::Once;
use range_sys::{arena, guard, os, text, thread};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::{Duration, Instant, SystemTime};

static PROBE: Probe<Process> = Probe::new();

/// A command whose heartbeat has stood still for this long has been killed or stopped.
const TIMEOUT: Duration = Duration::from_secs(1);

/// How often the thread of [`watch_for_cuda`] looks. Creating a CUDA context takes several times as
/// long, so the first launch comes later.
const CUDA_CHECK_PERIOD: Duration = Duration::from_millis(10);

/// What a forked child inherits.
struct Connection {
    memory: Memory,
    program: &'static str,
    filter: &'static str,
    /// It is set in a process that has a [`Process`] of its own. The kernel clears it in any child.
    has_own_host: &'static AtomicBool,
    /// The nanoseconds since 1970, less the ticks.
    epoch: u64,
}

static CONNECTION: Once<Option<Connection>> = Once::new();
static PROCESS: AtomicRef<Process> = AtomicRef::empty();

struct Process {
    connection: &'static Connection,
    id: ProcessId,
    threads: AtomicU64,
    gpu: GpuThread,
    /// The heartbeat at the last look for CUDA.
    checked_at: AtomicU32,
    /// One more than the heartbeat at which a thread gave up waiting, or zero.
    stopped_at: AtomicU64,
}

/// Begins to record, if the process runs under the command. Returns `false` if it doesn't.
pub fn connect() -> bool {
    let mut is_new = false;
    let connection = CONNECTION.get_or_init(|| {
        is_new = true;
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let epoch = since_1970.wrapping_sub(os::machine_time());
        let filter =
            os::variable(c"NVTX_RANGE_FILTER").map_or("", |filter| text::leak(&filter.trim()));
        Some(Connection {
            memory: region::open()?,
            program: program_name(),
            filter,
            has_own_host: cleared_by_fork(),
            epoch,
        })
    });
    if is_new && connection.is_some() {
        std::mem::forget(backend::install(&PROBE));
        // The process lasts for as long as it has a thread in the memory.
        ThisThread::with(Process::current(), |_| ());
        if !range_core::is_enabled() {
            PROBE.switched(false);
        }
        range_gpu::watch(Process::current());
    }
    connection.is_some()
}

#[inline]
pub fn count_allocation(bytes: usize) {
    if let Some(Some(connection)) = CONNECTION.get() {
        connection.memory.count_allocation(bytes);
    }
}

pub fn watch_for_cuda() {
    fn watch() {
        let _guard = guard::ReentrancyGuard::enter();
        while range_gpu::start_if_due(Process::current()) {
            std::thread::sleep(CUDA_CHECK_PERIOD);
        }
    }

    extern "C" fn note_if_missed() {
        let _guard = guard::ReentrancyGuard::enter();
        range_gpu::note_if_missed(Process::current());
    }

    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    let _guards = guard::both();
    if connect() && !IS_WATCHING.swap(true, Relaxed) {
        range_gpu::make_exit_wait_for_attach();
        if range_gpu::start_if_due(Process::current()) {
            os::at_exit(note_if_missed);
            thread::spawn_bare(&(watch as fn()));
        }
    }
}

#[cfg(target_os = "linux")]
fn program_name() -> &'static str {
    // SAFETY: the kernel gives every process the path that it was started by, as a C string.
    let path = unsafe { std::ffi::CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const _) };
    text::leak(&path.to_str().unwrap_or_default().rsplit('/').next().unwrap_or_default())
}

#[cfg(not(target_os = "linux"))]
fn program_name() -> &'static str {
    text::leak(
        &std::env::current_exe().unwrap_or_default().file_name().unwrap_or_default().display(),
    )
}

/// A flag that is `false` in a child process, even if that was made by a raw `clone`.
fn cleared_by_fork() -> &'static AtomicBool {
    let page = arena::new_chunks(1);
    // SAFETY: the memory is zeroed, is never freed, and has no other use.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::madvise(page.cast(), 1, libc::MADV_WIPEONFORK);
        AtomicBool::from_ptr(page.cast())
    }
}

impl Host for Process {
    fn current() -> &'static Self {
        PROCESS.get_or_insert_with(|| {
            let connection =
                CONNECTION.get().and_then(Option::as_ref).expect("the probe is installed");
            connection.has_own_host.store(true, Relaxed);
            let id = connection.memory.add_process(connection.program, connection.filter);
            cpu::start(&connection.memory, id, os::machine_time);
            let (threads, gpu, checked_at, stopped_at): (_, GpuThread, _, _) = Default::default();
            gpu.watch_lazily();
            Self { connection, id, threads, gpu, checked_at, stopped_at }
        })
    }

    #[inline]
    fn memory(&self) -> &Memory {
        &self.connection.memory
    }

    #[inline]
    fn now(&self) -> u64 {
        os::machine_time()
    }

    fn short(&self) -> u64 {
        // Any setting of the throttle, even `off`, asks for every call to be timed.
        if backend::is_throttle_set() { 0 } else { SHORT.as_nanos() as u64 }
    }

    fn join(&self, on_exit: Option<&'static fn()>, named: &mut dyn FnMut(u64, Option<&str>)) {
        on_exit.into_iter().for_each(thread::at_exit);
        thread::with_name(|name| named(self.threads.fetch_add(1, Relaxed) + 1, name));
    }

    fn process(&self) -> ProcessId {
        self.id
    }

    #[inline]
    fn is_in_other_process(&self) -> bool {
        !self.connection.has_own_host.load(Relaxed)
    }

    fn wait_for_room(&self) -> bool {
        let memory = self.memory();
        let (mut heartbeat, mut since) = (memory.heartbeat(), Instant::now());
        while memory.is_full() {
            if memory.heartbeat() != heartbeat {
                (heartbeat, since) = (memory.heartbeat(), Instant::now());
            }
            let stop = u64::from(heartbeat) + 1;
            if !memory.is_listening()
                || self.stopped_at.load(Relaxed) == stop
                || since.elapsed() > TIMEOUT
            {
                self.stopped_at.store(stop, Relaxed);
                return false;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        true
    }

    /// With no thread of ours, a timed range looks for CUDA, once for each heartbeat.
    #[inline]
    fn must_pause(&self) -> bool {
        let heartbeat = self.memory().heartbeat();
        if self.checked_at.load(Relaxed) != heartbeat {
            self.checked_at.store(heartbeat, Relaxed);
            self.on_rare_event();
        }
        self.gpu.is_attach_due()
    }

    fn pause(&self) {
        fn start() {
            let _guard = guard::ReentrancyGuard::enter();
            range_gpu::start_if_due(Process::current());
        }

        self.gpu.wait_for_attach(|| _ = thread::spawn_bare(&(start as fn())));
    }

    fn on_rare_event(&self) {
        let _errno = guard::ErrnoGuard::save();
        self.gpu.check_for_cuda();
    }

    fn forked() {
        PROCESS.set(None);
    }
}

impl GpuHost for Process {
    fn gpu(&self) -> &GpuThread {
        &self.gpu
    }

    fn time_of(ticks: u64) -> u64 {
        ticks.wrapping_add(Self::current().connection.epoch)
    }

    fn ticks_of(time: u64) -> u64 {
        time.wrapping_sub(Self::current().connection.epoch)
    }
}
