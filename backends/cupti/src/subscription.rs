//! Subscribes to CUPTI, flushes its records, and unsubscribes.

use crate::abi::{self, Status};
use crate::attaching::{self, HAS_CUPTI, IS_FORKED};
use crate::library::{FUNCTIONS, Functions};
use crate::listener::Listener;
use crate::obstacle::{OtherProfilers, announced_tool};
use crate::status::{self, IS_FINALIZED};
use crate::{calls, records};
use range_sys::cuda::CAPTURES;
use range_sys::cuda::NoGpuTime;
use std::sync::atomic::Ordering::Relaxed;

const KINDS: [u32; 4] = [abi::KERNEL, abi::MEMCPY, abi::MEMSET, abi::PEER_COPY];

/// The process's one subscription to CUPTI. The [crate] has an example.
///
/// Dropping the subscription delivers the last records. The drop doesn't call `cuptiFinalize`,
/// which can crash a program that uses CUDA graphs.
pub struct Cupti {
    functions: &'static Functions,
    subscriber: usize,
    dropped: fn(u64),
    report: fn(Status),
}

/// Which records [`Cupti::flush`] delivers. Neither way waits for the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flush {
    /// The records in those buffers whose work has all finished.
    Finished,
    /// All records. Those of work that is still running are dropped.
    Forced,
}

fn check(status: Status) -> Result<(), NoGpuTime> {
    match status {
        abi::SUCCESS => Ok(()),
        abi::HAS_SUBSCRIBER => Err(NoGpuTime::OtherClient),
        other => Err(NoGpuTime::Error(other)),
    }
}

fn load() -> Option<Functions> {
    #[cfg(target_os = "linux")]
    let found = crate::load::find();
    #[cfg(not(target_os = "linux"))]
    let found = None;
    HAS_CUPTI.store(found.is_some(), Relaxed);
    found
}

impl Cupti {
    /// Loads CUPTI, and reports everything that is launched from now on to the listener `L`.
    ///
    /// # Errors
    ///
    /// If CUPTI is missing, fails, or belongs to another profiler. The other profiler is then left
    /// undisturbed.
    pub fn attach<L: Listener>(others: OtherProfilers) -> Result<Self, NoGpuTime> {
        let forked = IS_FORKED.load(Relaxed).then_some(NoGpuTime::Forked);
        forked.or_else(announced_tool).or_else(|| others.find()).map_or(Ok(()), Err)?;
        let _attaching = attaching::begin().ok_or(NoGpuTime::Late)?;
        let functions = FUNCTIONS.get_or_init(load).as_ref().ok_or(NoGpuTime::NotFound)?;
        let mut subscriber = 0;
        // Subscribe first, because this is the only call that reveals another client of CUPTI.
        // SAFETY: CUPTI passes `on_call` the data that `on_call` requires.
        check(unsafe { (functions.subscribe)(&mut subscriber, calls::on_call::<L>, 0) })?;
        IS_FINALIZED.store(false, Relaxed);
        let cupti =
            Self { functions, subscriber, dropped: L::dropped, report: status::report::<L> };
        // SAFETY: the handle came from `subscribe`. The result is ignored, because an old CUPTI
        // refuses this domain, and that is harmless.
        unsafe { (functions.enable_domain)(1, subscriber, abi::STATE) };
        // SAFETY: CUPTI passes `complete` the buffers from `request`, and the handle came from
        // `subscribe`.
        unsafe {
            check((functions.register_buffers)(records::request, records::complete::<L>))?;
            check((functions.enable_domain)(1, subscriber, abi::RESOURCE))?;
            check((functions.enable_domain)(1, subscriber, abi::DRIVER_API))?;
        }
        KINDS.into_iter().try_for_each(|kind| check((functions.enable)(kind)))?;
        Ok(cupti)
    }

    /// Delivers records to the listener before it returns.
    pub fn flush(&self, flush: Flush) {
        if !status::is_usable() {
            return;
        }
        (self.report)((self.functions.flush)(if flush == Flush::Forced { abi::FORCED } else { 0 }));
        let mut dropped = 0;
        if status::is_usable() {
            // SAFETY: a null context is valid, and stands for all contexts.
            (self.report)(unsafe { (self.functions.take_dropped)(0, 0, &mut dropped) });
        }
        if dropped > 0 {
            (self.dropped)(dropped as u64);
        }
    }
}

impl Drop for Cupti {
    fn drop(&mut self) {
        for kind in KINDS.into_iter().filter(|_| status::is_usable()) {
            (self.report)((self.functions.disable)(kind));
        }
        self.flush(Flush::Forced);
        if status::is_usable() {
            // SAFETY: the handle is from `subscribe`, and is used no more.
            unsafe { (self.functions.unsubscribe)(self.subscriber) };
            CAPTURES.store(0, Relaxed);
        }
    }
}
