//! NVTX's types and constants, as `nvToolsExt.h` of version 3 lays them out.

use core::ffi::c_void;

pub const VERSION: u16 = 3;

/// A tool's handle for a domain or a registered string. The global domain's is null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: any thread may use a handle.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(core::ptr::null_mut());

    pub fn to_bits(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(core::ptr::with_exposed_provenance_mut(bits as usize))
    }
}

/// `nvtxEventAttributes_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Event {
    pub version: u16,
    pub size: u16,
    pub category: u32,
    pub color_type: i32,
    pub color: u32,
    pub payload_type: i32,
    /// `reserved0`, which counts the blobs of [`PAYLOAD_BLOBS`].
    pub blob_count: i32,
    /// The bits of a union of numbers, or the address of the blobs.
    pub payload: u64,
    pub message_type: i32,
    /// A C string, or the handle of a registered one.
    pub message: *const c_void,
}

// SAFETY: an event that is shared points to a handle, or to text that never changes.
unsafe impl Sync for Event {}

pub const COLOR_ARGB: i32 = 1;

pub const PAYLOAD_NONE: i32 = 0;
pub const PAYLOAD_U64: i32 = 1;
pub const PAYLOAD_I64: i32 = 2;
pub const PAYLOAD_F64: i32 = 3;
pub const PAYLOAD_BLOBS: i32 = 0xDFBD_0009_u32.cast_signed();

/// It carries UTF-8 unchanged.
pub const MESSAGE_ASCII: i32 = 1;
pub const MESSAGE_REGISTERED: i32 = 3;
