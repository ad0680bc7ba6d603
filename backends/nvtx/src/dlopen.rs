//! Loads an NVTX tool, with no C code.
//!
//! A tool exports `InitializeInjectionNvtx2`. That function calls back into this file for the
//! tables of slots, one for each module of NVTX, and writes the tool's functions into them.

use crate::abi::{Callbacks, EXPORT_CALLBACKS, Slot, Table, VERSION};
use core::ffi::{c_int, c_uint, c_void};
use core::ptr;
use range_sys::library::{Library, LoadError};

/// The number of slots in each module (`NVTX_CBID_*_SIZE`). Module ids start at 1, with
/// `NVTX_CB_MODULE_CORE`, and so do the ids of slots. A tool expects every module to exist, though
/// this crate calls into only some.
const SIZES: [usize; 6] = [16, 9, 15, 7, 16, 7];

static SLOTS: [[Slot; 16]; 6] = [const { [const { Slot::new(ptr::null_mut()) }; 16] }; 6];

/// For each module, the pointers to its slots. Index 0 is null, and a null follows the last slot.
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

static CALLBACKS: Callbacks = Callbacks { size: size_of::<Callbacks>(), module_table };

/// `NvtxExportTableVersionInfo`.
#[repr(C)]
struct VersionInfo {
    size: usize,
    version: u32,
    reserved: u32,
    set_tool_version: extern "system" fn(u32),
}

const EXPORT_VERSION_INFO: u32 = 3;

extern "system" fn module_table(
    module: c_uint,
    table: Option<&mut Table>,
    size: Option<&mut c_uint>,
) -> c_int {
    let index = (module as usize).wrapping_sub(1);
    let Some(slots) = TABLES.get(index) else { return 0 };
    if let Some(table) = table {
        *table = slots.as_ptr();
    }
    if let Some(size) = size {
        *size = SIZES[index] as c_uint;
    }
    1
}

extern "system" fn export_table(id: u32) -> *const c_void {
    extern "system" fn set_tool_version(_: u32) {}
    static VERSION_INFO: VersionInfo = VersionInfo {
        size: size_of::<VersionInfo>(),
        version: VERSION as u32,
        reserved: 0,
        set_tool_version,
    };
    match id {
        EXPORT_CALLBACKS => ptr::from_ref(&CALLBACKS).cast(),
        EXPORT_VERSION_INFO => ptr::from_ref(&VERSION_INFO).cast(),
        _ => ptr::null(),
    }
}

/// Lets the tool in `library` fill the slots, and returns the callbacks through which they are
/// read.
pub fn initialize(library: Option<Library>) -> Result<&'static Callbacks, LoadError> {
    type Initialize = unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;
    // SAFETY: NVTX defines the function's type, and `export_table` answers as its headers say.
    let status = unsafe {
        let initialize =
            library.and_then(|library| library.function::<Initialize>(c"InitializeInjectionNvtx2"));
        initialize.ok_or("it is no NVTX tool")?(export_table)
    };
    if status == 0 { Err("it declined to start".into()) } else { Ok(&CALLBACKS) }
}
