//! The buffers that CUPTI fills with records, and what is read from those.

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

/// It holds about 1,200 kernels, and has the alignment that records need.
type Buffer = MaybeUninit<[u64; 1 << 15]>;

/// CUPTI may want one for each thread. Once it has this many, the next launch takes them all back, and
/// the records of unfinished work are dropped. Refusing it a buffer can crash CUPTI before CUDA 12.9.
const MOST_BUFFERS: usize = 256;

static LENT: AtomicUsize = AtomicUsize::new(0);

/// A listener can't remember launches for ever. So if this many buffers wait, launching threads fetch them.
const MANY_BUFFERS: usize = 32;
const LAUNCHES_PER_LOOK: usize = 4096;

/// Call it at each launch. CUPTI allows a flush from that callback.
pub fn keep_up<L: Listener>() {
    static LAUNCHES: AtomicUsize = AtomicUsize::new(0);
    let is_due = LAUNCHES.fetch_add(1, Relaxed).is_multiple_of(LAUNCHES_PER_LOOK);
    for (flags, least) in
        [(0, if is_due { MANY_BUFFERS } else { MOST_BUFFERS }), (abi::FORCED, MOST_BUFFERS)]
    {
        if LENT.load(Relaxed) >= least
            && let Some(cupti) = functions().filter(|_| status::is_usable())
        {
            status::report::<L>((cupti.flush)(flags));
        }
    }
}

pub extern "C" fn request(buffer: &mut *mut u8, size: &mut usize, most_records: &mut usize) {
    let _guard = ReentrancyGuard::enter();
    LENT.fetch_add(1, Relaxed);
    let new: Box<Buffer> = Box::new_uninit();
    *buffer = Box::into_raw(new).cast();
    *size = size_of::<Buffer>();
    *most_records = 0;
}

/// # Safety
///
/// `buffer` is from [`request`], and its first `used` bytes are records.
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
    LENT.fetch_sub(1, Relaxed);
}

/// # Safety
///
/// The first `used` bytes of `buffer` are records.
unsafe fn deliver<L: Listener>(cupti: &Functions, buffer: *mut u8, used: usize) {
    let offset = clock_offset::<L>(cupti);
    let mut record = ptr::null();
    loop {
        // SAFETY: as the caller promised, and `record` is null or what the last call made it.
        match unsafe { (cupti.next_record)(buffer, used, &mut record) } {
            abi::SUCCESS => {}
            abi::NO_MORE_RECORDS => return,
            // CUPTI can't step over it. The launches of the later records are seen to have had no work.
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

/// What turns a time of CUPTI's into one of `L`'s. CUPTI takes another clock only before CUDA has started.
fn clock_offset<L: Listener>(cupti: &Functions) -> u64 {
    let reading = |_| {
        let (before, mut theirs) = (L::now(), 0);
        status::report::<L>((cupti.timestamp)(&mut theirs));
        (L::now().saturating_sub(before), before.wrapping_sub(theirs))
    };
    // The quickest reading was not interrupted.
    (0..4).map(reading).min().unwrap_or_default().1
}

/// Work that has no times begins at zero.
///
/// # Safety
///
/// `record` is one of CUPTI's, which lasts for `'a`.
unsafe fn read<'a>(record: *const u8) -> Option<Work<'a>> {
    // SAFETY: each kind of record has the fields that are read of it. A kernel's name is null or a C string.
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
