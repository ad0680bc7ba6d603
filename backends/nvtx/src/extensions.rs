//! The functions of NVTX's payload and counter extensions, which nvtx-sys doesn't compile.
//!
//! A tool that supports extensions exports `InitializeInjectionNvtxExtension`, which writes the
//! tool's functions into the slots that this file passes to it. A slot stays empty if the tool
//! lacks that function.

use crate::abi::{Handle, Slot, VERSION};
use crate::extension_abi::{Blob, Counter, Enum, Module, Schema, Segment, TYPES};
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};
use range_sys::library::Library;

type Slots = [Slot; 63];

static PAYLOADS: Slots = [const { Slot::new(ptr::null_mut()) }; 63];
static COUNTERS: Slots = [const { Slot::new(ptr::null_mut()) }; 63];

pub struct Extensions {
    pub register_schema: Option<unsafe extern "system" fn(Handle, &Schema) -> u64>,
    pub register_enum: Option<unsafe extern "system" fn(Handle, &Enum) -> u64>,
    pub register_counter: Option<unsafe extern "system" fn(Handle, &Counter) -> u64>,
    pub pop_with: Option<unsafe extern "system" fn(Handle, *const Blob<'_>, usize) -> c_int>,
    pub is_domain_enabled: Option<extern "system" fn(Handle) -> u8>,
    pub sample_i64: Option<extern "system" fn(Handle, u64, i64)>,
    pub sample_f64: Option<extern "system" fn(Handle, u64, f64)>,
}

impl Extensions {
    /// Lets the tool initialise both extensions, and reads their slots. Call this once, after NVTX
    /// itself has started.
    #[allow(clippy::missing_transmute_annotations)]
    pub fn load(library: Option<Library>) -> Self {
        if let Some(library) = library {
            initialize_extension(library, &PAYLOADS, (2, 0x0104), TYPES.as_ptr().cast());
            initialize_extension(library, &COUNTERS, (4, 0x0102), ptr::null());
        }
        // NVTX uses the numbers 0 to 3 in a slot as states that mean there is no function.
        let read = |slot: &Slot| match slot.load(Relaxed) {
            function if function.addr() > 3 => function,
            _ => ptr::null_mut(),
        };
        // SAFETY: each index is the `NVTX3EXT_CBID_*` of a function that has the field's type.
        unsafe {
            Self {
                register_schema: mem::transmute(read(&PAYLOADS[0])),
                register_enum: mem::transmute(read(&PAYLOADS[1])),
                pop_with: mem::transmute(read(&PAYLOADS[4])),
                is_domain_enabled: mem::transmute(read(&PAYLOADS[7])),
                register_counter: mem::transmute(read(&COUNTERS[0])),
                sample_i64: mem::transmute(read(&COUNTERS[1])),
                sample_f64: mem::transmute(read(&COUNTERS[2])),
            }
        }
    }
}

/// Lets the tool fill the `slots` of one extension. If the tool declines, the slots are cleared.
fn initialize_extension(
    library: Library,
    slots: &'static Slots,
    (id, compat_id): (u16, u16),
    info: *const c_void,
) {
    type Initialize = unsafe extern "system" fn(&mut Module) -> c_int;
    let mut segment =
        Segment { id: 0, slot_count: slots.len(), slots: slots.as_ptr().cast_mut().cast() };
    let mut module = Module {
        nvtx_version: VERSION,
        size: size_of::<Module>() as u16,
        id,
        compat_id,
        segment_count: 1,
        segments: &raw mut segment,
        export_function: ptr::null(),
        info,
    };
    // SAFETY: NVTX defines the function's type, and the module is laid out as its headers say.
    let status = unsafe {
        let initialize = library.function::<Initialize>(c"InitializeInjectionNvtxExtension");
        initialize.map_or(0, |initialize| initialize(&mut module))
    };
    if status == 0 {
        slots.iter().for_each(|slot| slot.store(ptr::null_mut(), Relaxed));
    }
}
