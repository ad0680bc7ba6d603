//! Writes what CUPTI reports to the log of the thread that it is reported on.

use crate::host::GpuHost;
use range_backend::{Kind, Metadata};
use range_backend_cupti::{self as cupti, Listener, Work};
use range_probe::{Memory, ThisThread};
use range_sys::cuda::NoGpuTime;
use range_sys::guard::{ErrnoGuard, ReentrancyGuard};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// A program that compiles kernels as it runs may have any number of them. The kernels after this
/// many share a name.
const MAX_KERNELS: usize = 10_000;

/// Whether CUPTI was attached after the recording had begun, so that the recording may lack some
/// launches.
pub static IS_ATTACH_LATE: AtomicBool = AtomicBool::new(false);

/// Has the last records taken as the process exits. That has to happen before CUDA's own exit
/// handlers run, so this handler is registered after them.
pub fn close_at_exit<H: GpuHost>() {
    extern "C" fn close<H: GpuHost>() {
        let _guard = ReentrancyGuard::enter();
        H::get().gpu().close(None);
    }

    range_sys::os::at_exit(close::<H>);
}

pub fn report<H: GpuHost>(obstacle: NoGpuTime) {
    with_thread::<H>(|thread| thread.add_gpu_obstacle(obstacle));
}

fn with_thread<H: GpuHost>(work: impl FnOnce(ThisThread<H>)) {
    if H::get().memory().is_listening() {
        let _errno = ErrnoGuard::save();
        ThisThread::with(H::get(), work);
    }
}

/// The number of the site for a kernel, or for a kind of copy.
fn site_of(symbol: &[u8], memory: &Memory) -> Option<u32> {
    static SITES: Mutex<BTreeMap<Box<[u8]>, u32>> = Mutex::new(BTreeMap::new());
    let mut sites = SITES.lock().unwrap_or_else(PoisonError::into_inner);
    let is_one_too_many = sites.len() >= MAX_KERNELS && !sites.contains_key(symbol);
    let symbol = if is_one_too_many { b"other kernels" } else { symbol };
    sites.get(symbol).copied().or_else(|| {
        let number = memory.add_site(&Metadata::new(&cupti::demangle(symbol), Kind::Mark))?;
        Some(*sites.entry(symbol.into()).or_insert(number))
    })
}

pub struct ToLogs<H>(PhantomData<H>);

impl<H: GpuHost> Listener for ToLogs<H> {
    fn now() -> u64 {
        H::time_of(H::get().now())
    }

    fn launched(launch: u32, expects_work: bool) {
        static HAS_LAUNCHED: AtomicBool = AtomicBool::new(false);
        if !HAS_LAUNCHED.load(Relaxed) && !HAS_LAUNCHED.swap(true, Relaxed) {
            close_at_exit::<H>();
        }
        with_thread::<H>(|thread| thread.launch(launch, expects_work));
    }

    fn waited(since: u64) {
        with_thread::<H>(|thread| thread.add_gpu_wait(H::ticks_of(since)));
    }

    fn finished(work: &Work<'_>) {
        let host = H::get();
        let site = site_of(work.symbol, host.memory());
        let words = [
            u64::from(work.launch) << 1 | u64::from(work.bytes.is_some()),
            u64::from(work.device) << 32 | u64::from(work.stream),
            H::ticks_of(work.began),
            work.nanos,
            work.bytes.unwrap_or_default(),
        ];
        with_thread::<H>(|thread| {
            match site.filter(|_| host.is_closing() || host.wait_for_room()) {
                Some(site) => thread.add_work(site, words),
                None => thread.add_gpu_dropped(1),
            }
        });
    }

    fn found_older_context() {
        if IS_ATTACH_LATE.load(Relaxed) {
            report::<H>(NoGpuTime::Late);
        }
    }

    fn failed(code: u32) {
        report::<H>(NoGpuTime::Error(code));
    }

    fn dropped(count: u64) {
        with_thread::<H>(|thread| thread.add_gpu_dropped(count));
    }
}
