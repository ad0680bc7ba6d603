//! Loads an NVTX tool, with no C code.
//!
//! A tool is a library that exports `InitializeInjectionNvtx2`. That function asks us for tables of
//! *slots*, one table for each module of NVTX, and writes its own functions into the slots.

use super::abi::VERSION;
use crate::backends::library;
use crate::backends::variables::NVTX_TOOL;
use core::ffi::{CStr, c_int, c_uint, c_void};
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

type Slot = AtomicPtr<c_void>;

/// The `NVTX_CBID_*_SIZE` of each module, from `NVTX_CB_MODULE_CORE`, which is 1. Nothing has an
/// id of zero. A tool expects every module, though we call only some.
const SIZES: [usize; 6] = [16, 9, 15, 7, 16, 7];

static SLOTS: [[Slot; 16]; 6] = [const { [const { Slot::new(ptr::null_mut()) }; 16] }; 6];

/// For each module, pointers to its slots, between two nulls.
static TABLES: [[Option<&Slot>; 17]; 6] = {
    let (mut tables, mut index) = ([[None; 17]; 6], 0);
    while index < 6 * 16 {
        let (module, id) = (index / 16, index % 16);
        if id > 0 && id < SIZES[module] {
            tables[module][id] = Some(&SLOTS[module][id]);
        }
        index += 1;
    }
    tables
};

/// What the tool put in a slot, or null. A tool may change that at any time.
#[inline]
pub fn function(module: usize, id: usize) -> *mut c_void {
    SLOTS[module - 1][id].load(Relaxed)
}

type Table = *const Option<&'static Slot>;

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    size: usize,
    module_table:
        extern "system" fn(c_uint, Option<NonNull<Table>>, Option<NonNull<c_uint>>) -> c_int,
}

/// `NvtxExportTableVersionInfo`.
#[repr(C)]
struct VersionInfo {
    size: usize,
    version: u32,
    reserved: u32,
    set_tool_version: extern "system" fn(u32),
}

extern "system" fn module_table(
    module: c_uint,
    table: Option<NonNull<Table>>,
    size: Option<NonNull<c_uint>>,
) -> c_int {
    let index = (module as usize).wrapping_sub(1);
    let Some(slots) = TABLES.get(index) else { return 0 };
    // SAFETY: the tool passes null, or a place for each answer.
    unsafe {
        table.inspect(|table| table.write(slots.as_ptr()));
        size.inspect(|size| size.write(SIZES[index] as c_uint));
    }
    1
}

extern "system" fn export_table(id: u32) -> *const c_void {
    extern "system" fn set_tool_version(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks { size: size_of::<Callbacks>(), module_table };
    static VERSION_INFO: VersionInfo = VersionInfo {
        size: size_of::<VersionInfo>(),
        version: VERSION as u32,
        reserved: 0,
        set_tool_version,
    };
    match id {
        1 => ptr::from_ref(&CALLBACKS).cast(),
        3 => ptr::from_ref(&VERSION_INFO).cast(),
        _ => ptr::null(),
    }
}

/// Loads the tool that the environment names, and lets it fill the slots. It is never unloaded.
///
/// The error says why there is no tool. It lasts only until this thread's next use of the loader.
pub fn load_tool() -> Result<(), &'static CStr> {
    type Initialize = unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;
    let entry = library::find(NVTX_TOOL, c"InitializeInjectionNvtx2")?;
    // SAFETY: NVTX defines the entry's type. Whoever set the variable vouches for the library.
    let status =
        unsafe { core::mem::transmute::<NonNull<c_void>, Initialize>(entry)(export_table) };
    if status == 0 { Err(c"it declined to start") } else { Ok(()) }
}
