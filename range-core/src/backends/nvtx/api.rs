//! The NVTX functions that the backend calls.

use super::abi::Handle;
use core::ffi::{c_char, c_int, c_void};

/// Declares the functions that nvtx-sys compiles.
#[cfg(feature = "nvtx")]
macro_rules! functions {
    ($($symbol:literal at $_slot:tt: fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {
        use nvtx_sys as _;

        unsafe extern "system" {
            $(#[link_name = $symbol] pub fn $name $arguments $(-> $result)?;)*
        }
    };
}

/// Defines functions that call what the tool put in their slots, or else give zero.
#[cfg(not(feature = "nvtx"))]
macro_rules! functions {
    ($($_symbol:literal at ($module:literal, $id:literal):
        fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {$(
        #[inline]
        pub unsafe extern "system" fn $name($($argument: $type),*) $(-> $result)? {
            type Function = unsafe extern "system" fn($($type),*) $(-> $result)?;
            // SAFETY: the slot is null or has a function of this type, whose conditions are the
            // caller's to meet. Each result is a number or a pointer, for which zero is valid.
            unsafe {
                let slot = super::dlopen::function($module, $id);
                match core::mem::transmute::<*mut c_void, Option<Function>>(slot) {
                    Some(function) => function($($argument),*),
                    None => core::mem::zeroed(),
                }
            }
        }
    )*};
}

// A slot is an `NVTX_CB_MODULE_*` and an `NVTX_CBID_*`. An `event` points to an `abi::Event`.
functions! {
    "nvtxDomainMarkEx" at (5, 1): fn mark(domain: *mut c_void, event: *const c_void);
    "nvtxDomainRangeStartEx" at (5, 2): fn start(domain: *mut c_void, event: *const c_void) -> u64;
    "nvtxDomainRangeEnd" at (5, 3): fn end(domain: *mut c_void, id: u64);
    "nvtxDomainRangePushEx" at (5, 4): fn push(domain: *mut c_void, event: *const c_void) -> c_int;
    "nvtxDomainRangePop" at (5, 5): fn pop(domain: *mut c_void) -> c_int;
    "nvtxDomainNameCategoryA" at (5, 8): fn name_category(domain: Handle, number: u32, name: *const c_char);
    "nvtxDomainRegisterStringA" at (5, 10): fn register_string(domain: Handle, text: *const c_char) -> Handle;
    "nvtxDomainCreateA" at (5, 12): fn create_domain(name: *const c_char) -> Handle;
    "nvtxInitialize" at (5, 15): fn initialize(reserved: *const c_void);
    "nvtxNameOsThreadA" at (1, 14): fn name_thread(id: u32, name: *const c_char);
    "nvtxNameCuDeviceA" at (2, 1): fn name_device(device: c_int, name: *const c_char);
    "nvtxNameCuStreamA" at (2, 5): fn name_stream(stream: *mut c_void, name: *const c_char);
}
