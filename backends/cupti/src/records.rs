//! Supplies the buffers that CUPTI fills with activity records, and turns the records into
//! [`Work`].

use crate::abi::{self, field};
use crate::attaching::IS_FORKED;
use crate::library::{Functions, functions};
use crate::listener::{Listener, Work};
use crate::status;
use range_sys::guard::ReentrancyGuard;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A buffer holds the records of about 1,200 kernels. Its `u64`s give it the alignment that records
/// need.
type Buffer = MaybeUninit<[u64; 1 << 15]>;

/// The limit on the buffers that CUPTI holds. CUPTI may want a buffer for each thread. At the
/// limit, the next launch flushes, by force if necessary, which drops the records of unfinished
/// work. The limit is not enforced by refusing a buffer, because that can crash CUPTI before CUDA
/// 12.9.
const MAX_BUFFERS: usize = 256;

/// The number of buffers that CUPTI has requested and not yet returned.
static OUTSTANDING_BUFFERS: AtomicUsize = AtomicUsize::new(0);

/// If CUPTI holds this many buffers, a launching thread flushes the finished ones. A listener can't
/// remember launches for ever, so their records must not arrive too late.
const BACKLOG_BUFFERS: usize = 32;
/// The check against [`BACKLOG_BUFFERS`] is made once in this many launches.
const LAUNCHES_PER_CHECK: usize = 4096;

/// Flushes if CUPTI holds too many buffers. Call this at each launch. CUPTI allows a flush from
/// inside the launch's callback.
pub fn flush_backlog<L: Listener>() {
    static LAUNCHES: AtomicUsize = AtomicUsize::new(0);
    let is_due = LAUNCHES.fetch_add(1, Relaxed).is_multiple_of(LAUNCHES_PER_CHECK);
    for (flags, limit) in
        [(0, if is_due { BACKLOG_BUFFERS } else { MAX_BUFFERS }), (abi::FORCED, MAX_BUFFERS)]
    {
        if OUTSTANDING_BUFFERS.load(Relaxed) >= limit
            && let Some(cupti) = functions().filter(|_| status::is_usable())
        {
            status::report::<L>((cupti.flush)(flags));
        }
    }
}

/// The callback through which CUPTI asks for an empty buffer.
pub extern "C" fn request(buffer: &mut *mut u8, size: &mut usize, max_records: &mut usize) {
    let _guard = ReentrancyGuard::enter();
    OUTSTANDING_BUFFERS.fetch_add(1, Relaxed);
    let new: Box<Buffer> = Box::new_uninit();
    *buffer = Box::into_raw(new).cast();
    *size = size_of::<Buffer>();
    *max_records = 0;
}

/// # Safety
///
/// `buffer` is null or came from [`request`], and its first `used` bytes are records.
pub unsafe extern "C" fn complete<L: Listener>(
    _: *mut c_void,
    _: u32,
    buffer: *mut u8,
    _: usize,
    used: usize,
) {
    if buffer.is_null() {
        return;
    }
    let _guard = ReentrancyGuard::enter();
    // SAFETY: as the caller promised. CUPTI has given the buffer up.
    unsafe {
        if let Some(cupti) = functions().filter(|_| used > 0 && !IS_FORKED.load(Relaxed)) {
            deliver::<L>(cupti, buffer, used);
        }
        drop(Box::from_raw(buffer.cast::<Buffer>()));
    }
    OUTSTANDING_BUFFERS.fetch_sub(1, Relaxed);
}

/// # Safety
///
/// The first `used` bytes of `buffer` are records.
unsafe fn deliver<L: Listener>(cupti: &Functions, buffer: *mut u8, used: usize) {
    let offset = clock_offset::<L>(cupti);
    let mut record = ptr::null();
    loop {
        // SAFETY: as the caller promised. `record` is null, or was set by the previous call.
        match unsafe { (cupti.next_record)(buffer, used, &mut record) } {
            abi::SUCCESS => {}
            abi::NO_MORE_RECORDS => return,
            // CUPTI can't step over an incomplete record, so the rest of the buffer is lost. The
            // listener can tell, because the launches of those records never get their work.
            abi::INCOMPLETE_RECORD => return L::dropped(1),
            error => return L::failed(error),
        }
        // SAFETY: the record is in the buffer, which outlives the work.
        match unsafe { read(record) } {
            Some(Work { began: 0, .. }) => L::dropped(1),
            Some(work) => L::finished(&Work { began: work.began.wrapping_add(offset), ..work }),
            None => {}
        }
    }
}

/// The offset to add to a CUPTI timestamp to get a time on `L`'s clock. CUPTI can't simply be given
/// `L`'s clock, because it accepts a custom clock only before CUDA has started.
fn clock_offset<L: Listener>(cupti: &Functions) -> u64 {
    let reading = |_| {
        let (before, mut cupti_time) = (L::now(), 0);
        status::report::<L>((cupti.timestamp)(&mut cupti_time));
        (L::now().saturating_sub(before), before.wrapping_sub(cupti_time))
    };
    // Use the reading that took the least time, which is the least likely to have been interrupted.
    (0..4).map(reading).min().unwrap_or_default().1
}

/// Decodes a record, or returns `None` for a kind of record that is not work. If the record has no
/// valid times, `began` is zero.
///
/// # Safety
///
/// `record` points to a CUPTI activity record that stays valid for `'a`.
unsafe fn read<'a>(record: *const u8) -> Option<Work<'a>> {
    // SAFETY: each kind of record has the fields that are read for that kind. A kernel's name is
    // null or a C string.
    unsafe {
        let kind = field(record, 0);
        let symbol: &[u8] = match (kind, field(record, abi::COPY_KIND)) {
            (abi::KERNEL, _) => match field::<*const c_char>(record, abi::KERNEL_NAME) {
                name if name.is_null() => b"kernel",
                name => CStr::from_ptr(name).to_bytes(),
            },
            (abi::MEMCPY, abi::HOST_TO_DEVICE) => b"copy to the device",
            (abi::MEMCPY, abi::DEVICE_TO_HOST) => b"copy to the host",
            (abi::MEMCPY, abi::DEVICE_TO_DEVICE) => b"copy within the device",
            (abi::MEMCPY, _) => b"copy",
            (abi::PEER_COPY, _) => b"copy between devices",
            (abi::MEMSET, _) => b"memset",
            _ => return None,
        };
        let offsets = match kind {
            abi::KERNEL => [abi::KERNEL_DEVICE, abi::KERNEL_STREAM, abi::KERNEL_LAUNCH],
            abi::PEER_COPY => [abi::COPY_DEVICE, abi::COPY_STREAM, abi::PEER_COPY_LAUNCH],
            _ => [abi::COPY_DEVICE, abi::COPY_STREAM, abi::COPY_LAUNCH],
        };
        let [device, stream, launch] = offsets.map(|offset| field(record, offset));
        let [began, ended]: [u64; 2] = [abi::START, abi::END].map(|offset| field(record, offset));
        let (began, nanos) = ended.checked_sub(began).map_or((0, 0), |nanos| (began, nanos));
        let bytes = (kind != abi::KERNEL).then(|| field(record, abi::COPY_BYTES));
        Some(Work { launch, symbol, device, stream, began, nanos, bytes })
    }
}
