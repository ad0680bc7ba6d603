//! The functions of NVTX's payload and counter extensions, which nvtx-sys doesn't compile.
//!
//! A tool that has them exports `InitializeInjectionNvtxExtension`, and writes its functions into
//! the slots that we offer. A slot that it leaves empty is a function that it lacks.

use super::abi::{Handle, VERSION};
use super::extension_abi::{Blob, Counter, Enum, Module, Schema, Segment, TYPES};
use crate::backends::library;
use crate::backends::variables::NVTX_TOOL;
use core::ffi::{c_int, c_void};
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

type Slots = [AtomicPtr<c_void>; 63];

static PAYLOADS: Slots = [const { AtomicPtr::new(ptr::null_mut()) }; 63];
static COUNTERS: Slots = [const { AtomicPtr::new(ptr::null_mut()) }; 63];

/// Offers the tool both extensions. Call it once, after NVTX itself has started.
pub fn load() {
    type Initialize = unsafe extern "system" fn(*mut Module) -> c_int;
    let Ok(entry) = library::find(NVTX_TOOL, c"InitializeInjectionNvtxExtension") else { return };
    for (slots, id, compat_id, info) in
        [(&PAYLOADS, 2, 0x0104, TYPES.as_ptr().cast()), (&COUNTERS, 4, 0x0102, ptr::null())]
    {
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
        // SAFETY: NVTX defines the entry's type. Whoever set the variable vouches for the library.
        if unsafe { core::mem::transmute::<NonNull<c_void>, Initialize>(entry)(&raw mut module) }
            == 0
        {
            slots.iter().for_each(|slot| slot.store(ptr::null_mut(), Relaxed));
        }
    }
}

/// Defines functions that give what the tool put in a slot, if anything.
macro_rules! slots {
    ($($slots:ident[$id:literal]: fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {$(
        #[inline]
        pub fn $name() -> Option<unsafe extern "system" fn $arguments $(-> $result)?> {
            // NVTX marks the states of an empty slot with small numbers.
            let function = Some($slots[$id].load(Relaxed)).filter(|slot| slot.addr() > 3)?;
            // SAFETY: the slot has a function of this type.
            Some(unsafe {
                core::mem::transmute::<*mut c_void, unsafe extern "system" fn $arguments $(-> $result)?>(function)
            })
        }
    )*};
}

// Each index is the function's `NVTX3EXT_CBID_*`.
slots! {
    PAYLOADS[0]: fn register_schema(Handle, &Schema) -> u64;
    PAYLOADS[1]: fn register_enum(Handle, &Enum) -> u64;
    PAYLOADS[4]: fn pop_with(Handle, *const Blob, usize) -> c_int;
    PAYLOADS[7]: fn is_domain_enabled(Handle) -> u8;
    COUNTERS[0]: fn register_counter(Handle, &Counter) -> u64;
    COUNTERS[1]: fn sample_i64(Handle, u64, i64);
    COUNTERS[2]: fn sample_f64(Handle, u64, f64);
}
