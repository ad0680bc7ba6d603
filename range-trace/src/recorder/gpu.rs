//! Records GPU time. CUPTI's launches, waits and work become events in the logs of the threads that
//! they are reported on.
//!
//! CUPTI is loaded only once the program has loaded CUDA. A thread that begins a range after that
//! waits for the attach, so that none of its launches is missed. The attach runs on a thread of its
//! own, because the range may be inside an allocator. That thread then goes on to ask CUPTI for its
//! records.

use super::gpu_thread::{Request, TIMEOUT};
use super::shared::Recorder;
use crate::collect::clock::{self, TickConverter};
use crate::lock::lock;
use crate::os::{self, signals};
use range_backend::{Kind, Metadata};
use range_backend_cupti::{self as cupti, Cupti, Flush, Listener, Obstacle, OtherProfilers, Work};
use range_probe::{Memory, ThisThread};
use range_report::event::{NoGpuTime, State, intern};
use range_sys::cuda::CAPTURES;
use range_sys::flag;
use range_sys::guard::{ErrnoGuard, ReentrancyGuard};
use range_sys::os::at_exit;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::Duration;

const FLUSH_PERIOD: Duration = Duration::from_millis(100);

/// A program that compiles kernels as it runs may have any number of them. The kernels after this
/// many share a name.
const MAX_KERNELS: usize = 10_000;

/// Whether CUPTI was attached after the session had begun, so that the session may lack some
/// launches.
static IS_ATTACH_LATE: AtomicBool = AtomicBool::new(false);

/// Begins to record GPU time, at once or when the program turns to CUDA.
pub fn watch(recorder: &'static Recorder) {
    const VARIABLE: &str = "NVTX_RANGE_GPU";
    let others = match os::variable(VARIABLE).map(|value| flag::is_on(VARIABLE, &value)) {
        Some(false) => return,
        Some(true) => OtherProfilers::Ignore,
        None => OtherProfilers::Yield,
    };
    if others == OtherProfilers::Yield && !cupti::is_driver_loaded() {
        return recorder.gpu.watch(|requests| spawn(requests, attach_late));
    }
    if let Some(requests) = recorder.gpu.connect() {
        // Another thread could not load a library while this one is in a library's constructor.
        let cupti = attach(others);
        spawn(requests, move || (cupti, others));
    }
}

fn attach(others: OtherProfilers) -> Result<Cupti, Obstacle> {
    let cupti = Cupti::attach::<ToLogs>(others);
    if cupti.is_ok() {
        Recorder::get().up_to_date(|state, _| state.collector.time_again());
    }
    at_exit(close);
    cupti
}

fn attach_late() -> (Result<Cupti, Obstacle>, OtherProfilers) {
    IS_ATTACH_LATE.store(true, Relaxed);
    (cupti::with_exit_held_back(|| attach(OtherProfilers::Yield)), OtherProfilers::Yield)
}

/// Takes the last records as the process exits. That has to happen before CUDA's own exit handlers
/// run, so this handler is registered after them.
extern "C" fn close() {
    let _guard = ReentrancyGuard::enter();
    Recorder::get().gpu.close(TIMEOUT);
}

fn report(state: State) {
    lock(&Recorder::get().gpu.states).push(state);
}

fn spawn(
    requests: Receiver<Request>,
    start: impl FnOnce() -> (Result<Cupti, Obstacle>, OtherProfilers) + Send + 'static,
) {
    let run = move || {
        let _guard = ReentrancyGuard::enter();
        let (cupti, others) = start();
        Recorder::get().gpu.set_attached();
        serve(cupti, others, &requests);
    };
    let spawn = || thread::Builder::new().name("range-trace GPU".into()).spawn(run);
    if let Err(error) = signals::with_all_blocked(spawn) {
        os::warn(format_args!("cannot start a thread, so there is no GPU time: {error}"));
        Recorder::get().gpu.set_attached();
    }
}

fn serve(mut cupti: Result<Cupti, Obstacle>, others: OtherProfilers, requests: &Receiver<Request>) {
    let mut has_cuda_run = false;
    loop {
        let request = requests.recv_timeout(FLUSH_PERIOD);
        let flush = match &request {
            Ok(request) => request.flush,
            // A needless call into CUDA could spoil the capture of a graph.
            Err(RecvTimeoutError::Timeout) if CAPTURES.load(Relaxed) > 0 => continue,
            Err(RecvTimeoutError::Timeout) => Some(Flush::Finished),
            Err(RecvTimeoutError::Disconnected) => None,
        };
        if let Some(other) = others.find().filter(|_| cupti.is_ok()) {
            cupti = Err(other);
        }
        match (&cupti, flush) {
            (Ok(cupti), Some(flush)) => cupti.flush(flush),
            (Ok(_), None) => {}
            (Err(obstacle), _) => {
                has_cuda_run = has_cuda_run || cupti::has_cuda_run();
                if has_cuda_run {
                    report(State::NoGpuTime(reason_for(*obstacle)));
                }
            }
        }
        if flush.is_none() {
            // CUPTI is detached before `request` is dropped, which is the answer to it.
            return drop(cupti);
        }
    }
}

fn reason_for(obstacle: Obstacle) -> NoGpuTime {
    match obstacle {
        Obstacle::NotFound => NoGpuTime::NotFound,
        Obstacle::Nsight => NoGpuTime::Nsight,
        Obstacle::PyTorch => NoGpuTime::PyTorch,
        Obstacle::OtherClient => NoGpuTime::OtherClient,
        Obstacle::Forked => NoGpuTime::Forked,
        Obstacle::Late => NoGpuTime::Late,
        Obstacle::Error(code) => NoGpuTime::Error(code),
    }
}

/// The number of the site for a kernel, or for a kind of copy.
fn site_of(symbol: &[u8], memory: &Memory) -> u32 {
    static SITES: Mutex<FxHashMap<Box<[u8]>, u32>> =
        Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let mut sites = lock(&SITES);
    let is_one_too_many = sites.len() >= MAX_KERNELS && !sites.contains_key(symbol);
    let symbol = if is_one_too_many { b"other kernels" } else { symbol };
    sites.get(symbol).copied().unwrap_or_else(|| {
        let name = intern(&cupti::demangle(symbol).to_string());
        let number = memory.add_site(&Metadata::from_static(name, Kind::Mark));
        *sites.entry(symbol.into()).or_insert(number)
    })
}

/// The clock that CUPTI is given. It is never steered, so that its times can be turned back into ticks.
static CUPTI_CLOCK: LazyLock<TickConverter> = LazyLock::new(TickConverter::new);

/// Writes what CUPTI reports to the log of the thread that it is reported on.
struct ToLogs;

impl ToLogs {
    fn with_thread(work: impl FnOnce(&'static Recorder, ThisThread<Recorder>)) {
        let recorder = Recorder::get();
        if recorder.memory.is_listening() {
            let _errno = ErrnoGuard::save();
            ThisThread::with(recorder, |thread| work(recorder, thread));
        }
    }
}

impl Listener for ToLogs {
    fn now() -> u64 {
        CUPTI_CLOCK.time(clock::now())
    }

    fn launched(launch: u32, expects_work: bool) {
        static HAS_LAUNCHED: AtomicBool = AtomicBool::new(false);
        if !HAS_LAUNCHED.load(Relaxed) && !HAS_LAUNCHED.swap(true, Relaxed) {
            at_exit(close);
        }
        Self::with_thread(|_, thread| thread.launch(launch, expects_work));
    }

    fn waited(since: u64) {
        Self::with_thread(|_, thread| thread.add_gpu_wait(CUPTI_CLOCK.ticks(since)));
    }

    fn finished(work: &Work<'_>) {
        let site = site_of(work.symbol, &Recorder::get().memory);
        let words = [
            u64::from(work.launch) << 1 | u64::from(work.bytes.is_some()),
            u64::from(work.device) << 32 | u64::from(work.stream),
            CUPTI_CLOCK.ticks(work.began),
            work.nanos,
            work.bytes.unwrap_or_default(),
        ];
        Self::with_thread(|recorder, thread| {
            // While the process ends, the collector is waiting for this thread.
            if recorder.closing.load(Relaxed) == 0 && !recorder.backpressure.wait(&recorder.memory)
            {
                return Self::dropped(1);
            }
            thread.add_work(site, words);
        });
    }

    fn found_older_context() {
        if IS_ATTACH_LATE.load(Relaxed) {
            report(State::NoGpuTime(NoGpuTime::Late));
        }
    }

    fn failed(code: u32) {
        report(State::NoGpuTime(NoGpuTime::Error(code)));
    }

    fn dropped(count: u64) {
        let mut states = lock(&Recorder::get().gpu.states);
        match states.last_mut() {
            Some(State::GpuDropped(sum)) => *sum += count,
            _ => states.push(State::GpuDropped(count)),
        }
    }
}
