//! The types and constants of NVTX's payload and counter extensions, as their headers lay them out.

use core::ffi::{CStr, c_char, c_int, c_long, c_longlong, c_short, c_void};
use core::marker::PhantomData;

/// `nvtxExtModuleInfo_t`, which tells a tool where the slots of one extension are.
#[repr(C)]
pub struct Module {
    pub nvtx_version: u16,
    pub size: u16,
    pub id: u16,
    pub compat_id: u16,
    pub segment_count: usize,
    pub segments: *mut Segment,
    pub export_function: *const c_void,
    pub info: *const c_void,
}

/// `nvtxExtModuleSegment_t`.
#[repr(C)]
pub struct Segment {
    pub id: usize,
    pub slot_count: usize,
    pub slots: *mut *mut c_void,
}

/// `nvtxPayloadData_t`: some bytes, and the schema that says what they are.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Blob<'a> {
    pub schema: u64,
    pub size: usize,
    pub data: *const u64,
    pub borrows: PhantomData<&'a [u64]>,
}

/// A pointer to a `'static` C string, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Name(*const c_char);

impl Name {
    pub const NULL: Self = Self(core::ptr::null());

    pub const fn new(text: &'static CStr) -> Self {
        Self(text.as_ptr())
    }
}

/// `nvtxPayloadSchemaEntry_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SchemaEntry {
    pub flags: u64,
    pub r#type: u64,
    pub name: Name,
    pub description: Name,
    pub detail: u64,
    pub offset: u64,
    pub semantics: *const c_void,
    pub reserved: *const c_void,
}

/// `nvtxPayloadSchemaAttr_t`.
#[repr(C)]
pub struct Schema {
    pub mask: u64,
    pub name: Name,
    pub r#type: u64,
    pub flags: u64,
    pub entries: *const SchemaEntry,
    pub entry_count: usize,
    pub static_size: usize,
    pub pack_align: usize,
    pub id: u64,
    pub extension: *const c_void,
}

/// `nvtxPayloadEnum_t`.
#[repr(C)]
pub struct Variant {
    pub name: Name,
    pub value: u64,
    pub is_flag: i8,
}

/// `nvtxPayloadEnumAttr_t`.
#[repr(C)]
pub struct Enum {
    pub mask: u64,
    pub name: Name,
    pub variants: *const Variant,
    pub variant_count: usize,
    pub size: usize,
    pub id: u64,
    pub extension: *const c_void,
}

/// `nvtxCounterAttr_t`.
#[repr(C)]
pub struct Counter {
    pub size: usize,
    pub schema: u64,
    pub name: Name,
    pub description: Name,
    pub scope: u64,
    pub semantics: *const c_void,
    pub id: u64,
}

pub const TYPE_I64: u64 = 17;
pub const TYPE_U64: u64 = 18;
pub const TYPE_F64: u64 = 20;
pub const TYPE_UTF8: u64 = 76;

pub const ENTRY_ZERO_TERMINATED: u64 = 2 << 4;
/// The entry is an array. Its `detail` is the index of the entry that holds the array's length.
pub const ENTRY_LENGTH_INDEX: u64 = 3 << 4;
pub const ENTRY_HIDDEN: u64 = 1 << 9;

pub const SCHEMA_STATIC: u64 = 1;
pub const SCHEMA_DYNAMIC: u64 = 2;

/// In [`Schema::mask`]: the type, the entries and their count are set.
pub const SCHEMA_HAS_ENTRIES: u64 = 1 << 2 | 1 << 4 | 1 << 5;
pub const SCHEMA_HAS_STATIC_SIZE: u64 = 1 << 6;
/// In [`Enum::mask`]: the name, the variants, their count and the size are set.
pub const ENUM_HAS_VARIANTS: u64 = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4;

const fn of<T>() -> [u16; 2] {
    [size_of::<T>() as u16, align_of::<T>() as u16]
}

/// The size and alignment of each C type, indexed by NVTX's number for the type. The first entry
/// holds the number of entries and the size of one entry instead.
pub static TYPES: [[u16; 2]; 28] = {
    let (short, int, long) = (of::<c_short>(), of::<c_int>(), of::<c_long>());
    let (byte, long_long, word) = (of::<u8>(), of::<c_longlong>(), of::<usize>());
    let long_double =
        if cfg!(any(windows, target_pointer_width = "32")) { [8, 8] } else { [16, 16] };
    let wide_char = if cfg!(windows) { of::<u16>() } else { of::<u32>() };
    #[rustfmt::skip]
    let types = [
        [28, 4], byte, byte, short, short, int, int, long, long, long_long, long_long,
        byte, byte, of::<i16>(), of::<u16>(), of::<i32>(), of::<u32>(), of::<i64>(), of::<u64>(),
        of::<f32>(), of::<f64>(), long_double, word, word, wide_char, [0, 0], of::<u16>(), of::<u32>(),
    ];
    types
};
