//! GPU time: CUPTI's launches, waits and work become events in the logs of the threads that they come on.
//!
//! CUPTI is loaded only once the program has loaded CUDA. A thread that begins a range after that waits for
//! the attach, so that it launches nothing unseen. The attach runs on a thread of its own, because the range
//! may be inside an allocator. That thread goes on to ask CUPTI for its records.

use super::clock::{self, CLOCK};
use super::gpu_link::{PATIENCE, Request};
use super::hub::Hub;
use crate::event::State;
use crate::lock::lock;
use crate::os::{self, signals};
use crate::site::{DEVICE_WAIT, Site};
use range_backend_cupti::{self as cupti, Cupti, Flush, Listener, Obstacle, Rivals, Work};
use range_probe::ThisThread;
use range_sys::cuda::CAPTURES;
use range_sys::flag;
use range_sys::guard::ErrnoGuard;
use range_sys::guard::ReentrancyGuard;
use range_sys::os::at_exit;
use range_sys::text::leak;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(100);

/// A program that compiles kernels as it runs may have any number. Those after these share a name.
const MOST_KERNELS: usize = 10_000;

/// Whether CUPTI was attached after the recording began. Launches from before that are no part of it.
static IS_ATTACH_LATE: AtomicBool = AtomicBool::new(false);

/// Begins to record GPU time, at once or when the program turns to CUDA.
pub fn watch(hub: &'static Hub) {
    const VARIABLE: &str = "NVTX_RANGE_GPU";
    let rivals = match os::variable(VARIABLE).map(|value| flag::is_on(VARIABLE, &value)) {
        Some(false) => return,
        Some(true) => Rivals::Ignore,
        None => Rivals::Yield,
    };
    if rivals == Rivals::Yield && !cupti::is_driver_loaded() {
        return hub.gpu.watch(|requests| spawn(requests, attach_late));
    }
    if let Some(requests) = hub.gpu.connect() {
        // Another thread could not load a library while this one is in a library's constructor.
        let cupti = attach(rivals);
        spawn(requests, move || (cupti, rivals));
    }
}

fn attach(rivals: Rivals) -> Result<Cupti, Obstacle> {
    let cupti = Cupti::attach::<Logs>(rivals);
    if cupti.is_ok() {
        Hub::get().up_to_date(|collector, ticks| collector.time_again(ticks));
    }
    at_exit(close);
    cupti
}

fn attach_late() -> (Result<Cupti, Obstacle>, Rivals) {
    IS_ATTACH_LATE.store(true, Relaxed);
    (cupti::with_exit_held_back(|| attach(Rivals::Yield)), Rivals::Yield)
}

/// The last records have to be fetched before CUDA's own exit handlers run, so this is registered after them.
extern "C" fn close() {
    let _guard = ReentrancyGuard::enter();
    Hub::get().gpu.close(PATIENCE);
}

fn tell(state: State) {
    lock(&Hub::get().gpu.states).push(state);
}

fn spawn(
    requests: Receiver<Request>,
    start: impl FnOnce() -> (Result<Cupti, Obstacle>, Rivals) + Send + 'static,
) {
    let run = move || {
        let _guard = ReentrancyGuard::enter();
        let (cupti, rivals) = start();
        Hub::get().gpu.set_attached();
        serve(cupti, rivals, &requests);
    };
    let spawn = || thread::Builder::new().name("range-trace GPU".into()).spawn(run);
    if let Err(error) = signals::with_all_blocked(spawn) {
        os::warn(format_args!("cannot start a thread, so there is no GPU time: {error}"));
        Hub::get().gpu.set_attached();
    }
}

fn serve(mut cupti: Result<Cupti, Obstacle>, rivals: Rivals, requests: &Receiver<Request>) {
    let mut has_cuda_run = false;
    loop {
        let request = requests.recv_timeout(PERIOD);
        let flush = match &request {
            Ok(request) => request.flush,
            // Nothing that isn't needed should touch CUDA during a capture.
            Err(RecvTimeoutError::Timeout) if CAPTURES.load(Relaxed) > 0 => continue,
            Err(RecvTimeoutError::Timeout) => Some(Flush::Finished),
            Err(RecvTimeoutError::Disconnected) => None,
        };
        if let Some(rival) = rivals.find().filter(|_| cupti.is_ok()) {
            cupti = Err(rival);
        }
        match (&cupti, flush) {
            (Ok(cupti), Some(flush)) => cupti.flush(flush),
            (Ok(_), None) => {}
            (Err(obstacle), _) => {
                has_cuda_run = has_cuda_run || cupti::has_cuda_run();
                if has_cuda_run {
                    tell(State::NoGpuTime(*obstacle));
                }
            }
        }
        if flush.is_none() {
            // This comes before the answer, which is that `request` is dropped.
            return drop(cupti);
        }
    }
}

/// The site of a kernel, or of a kind of copy.
fn site_of(symbol: &[u8]) -> &'static Site {
    type Sites = FxHashMap<Box<[u8]>, &'static Site>;
    static SITES: Mutex<Sites> = Mutex::new(Sites::with_hasher(FxBuildHasher));
    static OTHERS: LazyLock<&Site> = LazyLock::new(|| Site::leak("other kernels", [None; 3]));
    let mut sites = lock(&SITES);
    match sites.get(symbol) {
        Some(site) => site,
        None if sites.len() >= MOST_KERNELS => &OTHERS,
        None => {
            let site = Site::leak(leak(&cupti::demangle(symbol)), [None; 3]);
            sites.insert(symbol.into(), site);
            site
        }
    }
}

struct Logs;

impl Logs {
    fn with_thread(work: impl FnOnce(&'static Hub, ThisThread<Hub>)) {
        let hub = Hub::get();
        if hub.memory.is_listening() {
            let _errno = ErrnoGuard::save();
            ThisThread::with(hub, |thread| work(hub, thread));
        }
    }
}

impl Listener for Logs {
    fn now() -> u64 {
        clock::steady_time(CLOCK.raw())
    }

    fn launched(launch: u32, expects_work: bool) {
        static HAS_LAUNCHED: AtomicBool = AtomicBool::new(false);
        if !HAS_LAUNCHED.load(Relaxed) && !HAS_LAUNCHED.swap(true, Relaxed) {
            at_exit(close);
        }
        Self::with_thread(|_, thread| thread.launch(launch, expects_work));
    }

    fn waited(since: u64) {
        Self::with_thread(|_, thread| {
            thread.add_wait(DEVICE_WAIT.index as u32, clock::steady_ticks(since))
        });
    }

    fn finished(work: &Work<'_>) {
        let site = site_of(work.symbol);
        let words = [
            u64::from(work.launch) << 1 | u64::from(work.bytes.is_some()),
            u64::from(work.device) << 32 | u64::from(work.stream),
            clock::steady_ticks(work.began),
            work.nanos,
            work.bytes.unwrap_or_default(),
        ];
        Self::with_thread(|hub, thread| {
            // While the process ends, the collector is waiting for this thread.
            if hub.closing.load(Relaxed) == 0 && !hub.room.wait(&hub.memory) {
                return Self::dropped(1);
            }
            thread.add_work(site.index as u32, words);
        });
    }

    fn found_older_context() {
        if IS_ATTACH_LATE.load(Relaxed) {
            tell(State::NoGpuTime(Obstacle::Late));
        }
    }

    fn failed(code: u32) {
        tell(State::NoGpuTime(Obstacle::Error(code)));
    }

    fn dropped(count: u64) {
        let mut states = lock(&Hub::get().gpu.states);
        match states.last_mut() {
            Some(State::GpuDropped(sum)) => *sum += count,
            _ => states.push(State::GpuDropped(count)),
        }
    }
}
