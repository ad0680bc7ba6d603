//! The constants and field offsets of CUPTI and CUDA. The doc comment of each is a C expression,
//! and a test checks the number against that expression in NVIDIA's headers.
//!
//! CUPTI's record structs get new versions, but the fields that are read here have had the same
//! offsets since CUDA 11.8. What this crate calls a launch's id is CUPTI's correlation id.

pub type Status = u32;

/// `CUPTI_SUCCESS | CUDA_SUCCESS`
pub const SUCCESS: Status = 0;
/// `CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED`
pub const HAS_SUBSCRIBER: Status = 39;
/// `CUDA_ERROR_NOT_INITIALIZED`
pub const NOT_INITIALIZED: Status = 3;
/// `CUPTI_ERROR_MAX_LIMIT_REACHED`
pub const NO_MORE_RECORDS: Status = 12;
/// `CUPTI_ERROR_INVALID_KIND`
pub const INCOMPLETE_RECORD: Status = 21;
/// `CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED`
pub const FIRST_CAPTURE_ERROR: Status = 900;
/// `CUDA_ERROR_STREAM_CAPTURE_UNMATCHED`
pub const CAPTURE_UNMATCHED: Status = 903;
/// `CUDA_ERROR_CAPTURED_EVENT`
pub const LAST_CAPTURE_ERROR: Status = 907;

/// `CUPTI_CB_DOMAIN_DRIVER_API`
pub const DRIVER_API: u32 = 1;
/// `CUPTI_CB_DOMAIN_RESOURCE`
pub const RESOURCE: u32 = 3;
/// `CUPTI_CBID_RESOURCE_CONTEXT_CREATED`
pub const CONTEXT_CREATED: u32 = 1;
/// `offsetof(CUpti_ResourceData, context)`
pub const RESOURCE_CONTEXT: usize = 0;
/// `CUPTI_CB_DOMAIN_STATE`
pub const STATE: u32 = 6;
/// `CUPTI_CBID_STATE_FATAL_ERROR`
pub const FATAL_ERROR: u32 = 1;
/// `offsetof(CUpti_StateData, notification.result)`
pub const STATE_RESULT: usize = 0;
/// `CUPTI_API_ENTER`
pub const ENTER: u32 = 0;
/// `CUPTI_ACTIVITY_FLAG_FLUSH_FORCED`
pub const FORCED: u32 = 1;

/// `offsetof(CUpti_CallbackData, callbackSite)`
pub const CALL_SITE: usize = 0;
/// `offsetof(CUpti_CallbackData, functionName)`
pub const CALL_NAME: usize = 8;
/// `offsetof(CUpti_CallbackData, functionReturnValue)`
pub const CALL_RESULT: usize = 24;
/// `offsetof(CUpti_CallbackData, context)`
pub const CALL_CONTEXT: usize = 40;
/// `offsetof(CUpti_CallbackData, correlationId)`
pub const CALL_LAUNCH: usize = 64;

/// `CUPTI_ACTIVITY_KIND_MEMCPY`
pub const MEMCPY: u32 = 1;
/// `CUPTI_ACTIVITY_KIND_MEMSET`
pub const MEMSET: u32 = 2;
/// `CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL`
pub const KERNEL: u32 = 10;
/// `CUPTI_ACTIVITY_KIND_MEMCPY2`
pub const PEER_COPY: u32 = 22;

/// `offsetof(Kernel, start)`, `offsetof(Memcpy, start)`, `offsetof(Memset, start)`, `offsetof(PeerCopy, start)`
pub const START: usize = 16;
/// `offsetof(Kernel, end)`, `offsetof(Memcpy, end)`, `offsetof(Memset, end)`, `offsetof(PeerCopy, end)`
pub const END: usize = 24;

/// `offsetof(Kernel, deviceId)`
pub const KERNEL_DEVICE: usize = 40;
/// `offsetof(Kernel, streamId)`
pub const KERNEL_STREAM: usize = 48;
/// `offsetof(Kernel, correlationId)`
pub const KERNEL_LAUNCH: usize = 92;
/// `offsetof(Kernel, name)`
pub const KERNEL_NAME: usize = 104;

/// `offsetof(Memcpy, copyKind)`
pub const COPY_KIND: usize = 4;
/// `offsetof(Memcpy, bytes)`, `offsetof(Memset, bytes)`, `offsetof(PeerCopy, bytes)`
pub const COPY_BYTES: usize = 8;
/// `offsetof(Memcpy, deviceId)`, `offsetof(Memset, deviceId)`, `offsetof(PeerCopy, deviceId)`
pub const COPY_DEVICE: usize = 32;
/// `offsetof(Memcpy, streamId)`, `offsetof(Memset, streamId)`, `offsetof(PeerCopy, streamId)`
pub const COPY_STREAM: usize = 40;
/// `offsetof(Memcpy, correlationId)`, `offsetof(Memset, correlationId)`
pub const COPY_LAUNCH: usize = 44;
/// `offsetof(PeerCopy, correlationId)`
pub const PEER_COPY_LAUNCH: usize = 60;

/// `CUPTI_ACTIVITY_MEMCPY_KIND_HTOD`
pub const HOST_TO_DEVICE: u8 = 1;
/// `CUPTI_ACTIVITY_MEMCPY_KIND_DTOH`
pub const DEVICE_TO_HOST: u8 = 2;
/// `CUPTI_ACTIVITY_MEMCPY_KIND_DTOD`
pub const DEVICE_TO_DEVICE: u8 = 8;

/// Reads a field of one of CUPTI's structs.
///
/// # Safety
///
/// The struct at `base` has a `T` at that offset.
pub unsafe fn field<T>(base: *const u8, offset: usize) -> T {
    // SAFETY: as the caller promised.
    unsafe { base.add(offset).cast::<T>().read_unaligned() }
}
