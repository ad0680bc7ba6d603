//! The callback at each call of the driver, which runs on the calling thread.
//!
//! Every library goes through the driver, so this sees the launches of cuBLAS and of C++ too.

use crate::abi::{self, Status, field};
use crate::driver::{HAS_LAUNCHED_IN_CHILD, IS_FORKED};
use crate::listener::Listener;
use crate::records;
use range_backend::support::cuda::CAPTURES;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A stream's queue holds about twice this many launches. The next one waits for room.
const LONG_QUEUE: u64 = 512;

/// How many launches there have been since any thread synchronised.
static QUEUED: AtomicU64 = AtomicU64::new(0);

thread_local!(static ENTERED: Cell<u64> = const { Cell::new(0) });

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Launch,
    Copy,
    Free,
    Synchronize,
    BeginCapture,
    EndCapture,
}

impl Call {
    /// Each version of CUDA has new variants of these functions, so they are known by their names.
    fn named(name: &str) -> Option<Self> {
        let is_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        Some(match name {
            _ if is_any(&["cuLaunchHostFunc", "cuMemFreeAsync"]) => return None,
            _ if is_any(&["cuLaunch", "cuGraphLaunch", "cuMemset"]) => Self::Launch,
            _ if is_any(&["cuMemcpy"]) => Self::Copy,
            _ if is_any(&["cuMemFree"]) => Self::Free,
            _ if is_any(&["cuStreamBeginCapture"]) => Self::BeginCapture,
            _ if is_any(&["cuStreamEndCapture"]) => Self::EndCapture,
            _ if name.contains("Synchronize") => Self::Synchronize,
            _ => return None,
        })
    }

    /// A call that lasts this many nanoseconds has been waiting for the device. Even an asynchronous
    /// copy does that if the host's memory is pageable. A first launch is slow for another reason.
    fn least_wait(self) -> Option<u64> {
        match (self, QUEUED.load(Relaxed)) {
            (Self::Synchronize, _) => Some(0),
            (Self::Copy, _) | (Self::Launch, LONG_QUEUE..) => Some(50_000),
            (Self::Free, 1..) => Some(1_000_000),
            _ => None,
        }
    }

    fn enter<L: Listener>(self, launch: u32) {
        match self {
            Self::Launch | Self::Copy => {
                QUEUED.fetch_add(1, Relaxed);
                records::keep_up();
                L::launched(launch);
            }
            Self::BeginCapture => _ = CAPTURES.fetch_add(1, Relaxed),
            _ => {}
        }
        ENTERED.set(L::now());
    }

    fn exit<L: Listener>(self, result: Status) {
        // It is zero if the call began before CUPTI was attached.
        let entered = ENTERED.take();
        let is_long = |least| L::now().saturating_sub(entered) >= least;
        if entered > 0 && self.least_wait().is_some_and(is_long) {
            L::waited(entered);
        }
        let has_capture_ended = match self {
            Self::BeginCapture => result != abi::SUCCESS,
            Self::EndCapture => matches!(result, abi::SUCCESS | abi::CAPTURE_INVALIDATED),
            _ => false,
        };
        if has_capture_ended {
            _ = CAPTURES.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
        } else if self == Self::Synchronize {
            QUEUED.store(0, Relaxed);
        }
    }
}

/// # Safety
///
/// For the driver's API, `data` is a `CUpti_CallbackData`.
pub unsafe extern "C" fn on_call<L: Listener>(
    _: *mut c_void,
    domain: u32,
    _: u32,
    data: *const u8,
) {
    if domain != abi::DRIVER_API {
        return;
    }
    // SAFETY: as the caller promised. The name is a C string, and an exit has a result.
    unsafe {
        let name = CStr::from_ptr(field(data, abi::CALL_NAME));
        match name.to_str().ok().and_then(Call::named) {
            None => {}
            Some(_) if IS_FORKED.load(Relaxed) => HAS_LAUNCHED_IN_CHILD.store(true, Relaxed),
            Some(call) if field::<u32>(data, abi::CALL_SITE) == abi::ENTER => {
                call.enter::<L>(field(data, abi::CALL_LAUNCH));
            }
            Some(call) => call.exit::<L>(*field::<*const Status>(data, abi::CALL_RESULT)),
        }
    }
}

#[test]
fn calls_are_known_in_all_their_variants() {
    for (call, names) in [
        (
            Some(Call::Launch),
            "cuLaunchKernelEx_ptsz cuLaunchCooperativeKernel cuGraphLaunch cuMemsetD8_v2",
        ),
        (Some(Call::Copy), "cuMemcpyDtoHAsync_v2 cuMemcpyPeer cuMemcpyBatchAsync_v2_ptsz"),
        (
            Some(Call::Synchronize),
            "cuCtxSynchronize_v2 cuEventSynchronize cuStreamSynchronize_ptsz",
        ),
        (Some(Call::BeginCapture), "cuStreamBeginCapture_v2 cuStreamBeginCaptureToGraph"),
        (None, "cuLaunchHostFunc_v2 cuMemFreeAsync cuGraphAddMemcpyNode cuCtxSetCurrent"),
    ] {
        names.split(' ').for_each(|name| assert_eq!(Call::named(name), call, "{name}"));
    }
}
