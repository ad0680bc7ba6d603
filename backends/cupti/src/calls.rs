//! The callback that CUPTI runs, on the calling thread, at the entry and exit of each call to
//! CUDA's driver.
//!
//! Every library goes through the driver, so the callback also sees the launches that cuBLAS or C++
//! code makes.

use crate::abi::{self, Status, field};
use crate::attaching::IS_FORKED;
use crate::driver::HAS_LAUNCHED_IN_CHILD;
use crate::listener::Listener;
use crate::status::IS_FINALIZED;
use crate::waits::{Call, WaitDetector};
use crate::{contexts, records};
use range_sys::cuda::CAPTURES;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::Ordering::Relaxed;

static WAIT_DETECTOR: WaitDetector = WaitDetector::new();

// When this thread entered the driver call that it is in, or zero.
thread_local!(static ENTRY_TIME: Cell<u64> = const { Cell::new(0) });

/// A driver function that the callback acts on.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Function {
    MayWait(Call),
    BeginCapture,
    EndCapture,
}

impl Function {
    /// Classifies a driver function. Each version of CUDA adds variants of these functions, so they
    /// are matched by name and not by callback id.
    fn named(name: &str) -> Option<Self> {
        let is = |start| name.starts_with(start);
        Some(Self::MayWait(match name {
            _ if is("cuLaunchHostFunc") || is("cuMemFreeAsync") => return None,
            _ if is("cuLaunch") => Call::Kernel,
            _ if is("cuGraphLaunch") => Call::Graph,
            _ if is("cuMemset") => Call::Memset,
            _ if is("cuMemcpyDtoH") => Call::CopyToHost,
            _ if is("cuMemcpy") => Call::Copy,
            _ if is("cuMemFree") => Call::Free,
            _ if is("cuStreamBeginCapture") => return Some(Self::BeginCapture),
            _ if is("cuStreamEndCapture") => return Some(Self::EndCapture),
            _ if name.contains("Synchronize") => Call::Synchronize,
            _ => return None,
        }))
    }

    fn enter<L: Listener>(self, launch: u32) {
        match self {
            Self::MayWait(Call::Free | Call::Synchronize) | Self::EndCapture => {}
            Self::MayWait(call) => {
                records::flush_backlog::<L>();
                // Only a kernel or a graph is sure to produce a record. A copy or a memset may be
                // empty, and a launch during a capture runs only later, with its graph.
                let is_kernel = matches!(call, Call::Kernel | Call::Graph);
                L::launched(launch, is_kernel && CAPTURES.load(Relaxed) == 0);
            }
            Self::BeginCapture => _ = CAPTURES.fetch_add(1, Relaxed),
        }
        ENTRY_TIME.set(L::now());
    }

    fn exit<L: Listener>(self, result: Status) {
        // `entered` is zero if the call began before CUPTI was attached.
        let entered = ENTRY_TIME.take();
        let has_capture_ended = match self {
            Self::MayWait(call) => {
                // A launch that fails or is captured returns faster than any real launch, so it
                // would spoil the minimum that `WaitDetector` compares calls with.
                let is_real = call == Call::Synchronize
                    || result == abi::SUCCESS && CAPTURES.load(Relaxed) == 0;
                if entered > 0
                    && is_real
                    && WAIT_DETECTOR.add(call, L::now().saturating_sub(entered))
                {
                    L::waited(entered);
                }
                false
            }
            Self::BeginCapture => result != abi::SUCCESS,
            // A capture also ends if the call reports that the capture has failed. The other errors
            // mean that the call was for the wrong stream or thread, so the capture goes on.
            Self::EndCapture => match result {
                abi::CAPTURE_UNMATCHED => false,
                abi::SUCCESS | abi::FIRST_CAPTURE_ERROR..=abi::LAST_CAPTURE_ERROR => true,
                _ => false,
            },
        };
        if has_capture_ended {
            _ = CAPTURES.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
        }
    }
}

/// The callback that is passed to `cuptiSubscribe`.
///
/// # Safety
///
/// `data` points to the struct for `domain`: a `CUpti_CallbackData` for the driver's API, a
/// `CUpti_ResourceData` for a resource, and a `CUpti_StateData` for CUPTI's state.
pub unsafe extern "C" fn on_call<L: Listener>(
    _: *mut c_void,
    domain: u32,
    id: u32,
    data: *const u8,
) {
    if (domain, id) == (abi::STATE, abi::FATAL_ERROR) {
        IS_FINALIZED.store(true, Relaxed);
        // CUPTI has shut down, so no callback will report the end of the captures in progress.
        CAPTURES.store(0, Relaxed);
        // SAFETY: as the caller promised.
        L::failed(unsafe { field(data, abi::STATE_RESULT) });
    }
    if (domain, id) == (abi::RESOURCE, abi::CONTEXT_CREATED) {
        // SAFETY: as the caller promised.
        contexts::add_new(unsafe { field(data, abi::RESOURCE_CONTEXT) });
    }
    if domain != abi::DRIVER_API {
        return;
    }
    // SAFETY: as the caller promised. The name is a C string, and the result is valid when the
    // callback is for the exit of a call.
    unsafe {
        let name = CStr::from_ptr(field(data, abi::CALL_NAME));
        match name.to_str().ok().and_then(Function::named) {
            None => {}
            Some(_) if IS_FORKED.load(Relaxed) => HAS_LAUNCHED_IN_CHILD.store(true, Relaxed),
            Some(function) if field::<u32>(data, abi::CALL_SITE) == abi::ENTER => {
                if matches!(function, Function::MayWait(_))
                    && contexts::is_first_old(field(data, abi::CALL_CONTEXT))
                {
                    L::found_older_context();
                }
                function.enter::<L>(field(data, abi::CALL_LAUNCH));
            }
            Some(function) => function.exit::<L>(*field::<*const Status>(data, abi::CALL_RESULT)),
        }
    }
}

#[test]
fn calls_are_known_in_all_their_variants() {
    let waits = |call| Some(Function::MayWait(call));
    for (function, names) in [
        (waits(Call::Kernel), "cuLaunchKernelEx_ptsz cuLaunchCooperativeKernel"),
        (waits(Call::Graph), "cuGraphLaunch"),
        (waits(Call::Memset), "cuMemsetD8_v2"),
        (waits(Call::CopyToHost), "cuMemcpyDtoHAsync_v2 cuMemcpyDtoH_v2_ptds"),
        (waits(Call::Copy), "cuMemcpyPeer cuMemcpyBatchAsync_v2_ptsz"),
        (
            waits(Call::Synchronize),
            "cuCtxSynchronize_v2 cuEventSynchronize cuStreamSynchronize_ptsz",
        ),
        (Some(Function::BeginCapture), "cuStreamBeginCapture_v2 cuStreamBeginCaptureToGraph"),
        (None, "cuLaunchHostFunc_v2 cuMemFreeAsync cuGraphAddMemcpyNode cuCtxSetCurrent"),
    ] {
        names.split(' ').for_each(|name| assert_eq!(Function::named(name), function, "{name}"));
    }
}
