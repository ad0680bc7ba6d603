//! NVTX's types and constants, as `nvToolsExt.h` of version 3 lays them out.

use crate::extension_abi::Blob;
use core::ffi::{CStr, c_int, c_uint, c_void};
use core::marker::PhantomData;
use core::sync::atomic::AtomicPtr;
use range_backend::Payload;

pub const VERSION: u16 = 3;

/// A tool's handle for a domain or a registered string. It is an opaque pointer, which this crate
/// never dereferences.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Handle(pub *const ());

// SAFETY: the pointer is never dereferenced here, and a tool accepts its handles on any thread.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    /// The global domain, or a string that the tool didn't register.
    pub const NULL: Self = Self(core::ptr::null());
}

/// `nvtxEventAttributes_t`. The text and the blobs that it points to live for `'a`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Event<'a> {
    head: Head,
    payload_type: i32,
    /// The header's `reserved0`, in which the payload extension passes the number of blobs.
    blob_count: i32,
    /// The bits of a number, or the address of the blobs.
    payload: u64,
    message_type: i32,
    /// The address of a C string, or the handle of a registered one.
    message: usize,
    borrows: PhantomData<&'a ()>,
}

/// The first fields of an [`Event`], which are the same for all calls of a site.
#[derive(Clone, Copy)]
#[repr(C)]
struct Head {
    version: u16,
    size: u16,
    category: u32,
    color_type: i32,
    color: u32,
}

const COLOR_ARGB: i32 = 1;

const PAYLOAD_NONE: i32 = 0;
const PAYLOAD_U64: i32 = 1;
const PAYLOAD_I64: i32 = 2;
const PAYLOAD_F64: i32 = 3;
const PAYLOAD_BLOBS: i32 = 0xDFBD_0009_u32.cast_signed();

const MESSAGE_NONE: i32 = 0;
/// Despite its name, this message type carries UTF-8 unchanged.
const MESSAGE_ASCII: i32 = 1;
const MESSAGE_REGISTERED: i32 = 3;

impl<'a> Event<'a> {
    pub fn new(category: u32, rgb: u32) -> Self {
        Self {
            head: Head {
                version: VERSION,
                size: size_of::<Self>() as u16,
                category,
                color_type: COLOR_ARGB,
                color: 0xFF00_0000 | rgb,
            },
            payload_type: PAYLOAD_NONE,
            blob_count: 0,
            payload: 0,
            message_type: MESSAGE_NONE,
            message: 0,
            borrows: PhantomData,
        }
    }

    #[inline]
    pub fn with_text(self, text: &'a CStr) -> Self {
        Self { message_type: MESSAGE_ASCII, message: text.as_ptr().expose_provenance(), ..self }
    }

    pub fn with_registered(self, text: Handle) -> Self {
        Self { message_type: MESSAGE_REGISTERED, message: text.0 as usize, ..self }
    }

    #[inline]
    pub fn with_payload(self, number: Payload) -> Self {
        let (payload_type, payload) = match number {
            Payload::Unsigned(n) => (PAYLOAD_U64, n),
            Payload::Signed(n) => (PAYLOAD_I64, n.cast_unsigned()),
            Payload::Float(n) => (PAYLOAD_F64, n.to_bits()),
        };
        Self { payload_type, blob_count: 0, payload, ..self }
    }

    /// Attaches blobs. They use the event's `payload` field, so they replace any payload.
    #[inline]
    pub fn with_blobs(self, blobs: &'a [Blob<'a>]) -> Self {
        let payload = blobs.as_ptr().expose_provenance() as u64;
        Self { payload_type: PAYLOAD_BLOBS, blob_count: blobs.len() as i32, payload, ..self }
    }
}

/// A place where a tool stores the pointer to one of its functions.
pub type Slot = AtomicPtr<c_void>;

/// `NvtxFunctionTable`: pointers to the slots of one module, by their `NVTX_CBID_*`.
pub type Table = *const Option<&'static Slot>;

/// `NvtxExportTableCallbacks`, which is how a tool finds the slots.
#[repr(C)]
pub struct Callbacks {
    pub size: usize,
    /// Writes the table of an `NVTX_CB_MODULE_*` and the table's length to its two out-parameters.
    /// Returns zero if there is no such module.
    pub module_table: extern "system" fn(c_uint, Option<&mut Table>, Option<&mut c_uint>) -> c_int,
}

/// The `NVTX_ETID_*` of [`Callbacks`].
pub const EXPORT_CALLBACKS: u32 = 1;
