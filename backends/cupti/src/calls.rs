//! The callback at each call of the driver, which runs on the calling thread.
//!
//! Every library goes through the driver, so this sees the launches of cuBLAS and of C++ too.

use crate::abi::{self, Status, field};
use crate::attaching::IS_FORKED;
use crate::driver::HAS_LAUNCHED_IN_CHILD;
use crate::listener::Listener;
use crate::status::IS_FINALIZED;
use crate::waits::{Call, Waits};
use crate::{contexts, records};
use range_sys::cuda::CAPTURES;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::Ordering::Relaxed;

static WAITS: Waits = Waits::new();

thread_local!(static ENTERED: Cell<u64> = const { Cell::new(0) });

/// A function of the driver's that matters here.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Function {
    MayWait(Call),
    BeginCapture,
    EndCapture,
}

impl Function {
    /// Each version of CUDA has new variants of these functions, so they are known by their names.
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
                records::keep_up::<L>();
                // A copy or a memset may be empty, and a launch that is captured runs with its graph.
                let is_kernel = matches!(call, Call::Kernel | Call::Graph);
                L::launched(launch, is_kernel && CAPTURES.load(Relaxed) == 0);
            }
            Self::BeginCapture => _ = CAPTURES.fetch_add(1, Relaxed),
        }
        ENTERED.set(L::now());
    }

    fn exit<L: Listener>(self, result: Status) {
        // It is zero if the call began before CUPTI was attached.
        let entered = ENTERED.take();
        let has_capture_ended = match self {
            Self::MayWait(call) => {
                // A launch that fails or is captured is quicker than any real one.
                let is_real = call == Call::Synchronize
                    || result == abi::SUCCESS && CAPTURES.load(Relaxed) == 0;
                if entered > 0 && is_real && WAITS.add(call, L::now().saturating_sub(entered)) {
                    L::waited(entered);
                }
                false
            }
            Self::BeginCapture => result != abi::SUCCESS,
            // A capture that has gone wrong ends too. The other errors say that this was the wrong stream or thread.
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

/// # Safety
///
/// `data` is a `CUpti_CallbackData` for the driver's API, a `CUpti_ResourceData` for a resource, and a
/// `CUpti_StateData` for CUPTI's state.
pub unsafe extern "C" fn on_call<L: Listener>(
    _: *mut c_void,
    domain: u32,
    id: u32,
    data: *const u8,
) {
    if (domain, id) == (abi::STATE, abi::FATAL_ERROR) {
        IS_FINALIZED.store(true, Relaxed);
        // No callback will tell of their ends.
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
    // SAFETY: as the caller promised. The name is a C string, and an exit has a result.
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
