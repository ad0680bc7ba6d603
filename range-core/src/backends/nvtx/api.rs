//! The NVTX functions that the backend calls.

use super::abi::Handle;
use core::ffi::{c_char, c_int, c_void};

/// Declares the functions that nvtx-sys compiles.
#[cfg(feature = "nvtx")]
macro_rules! functions {
    ($($symbol:literal at $_slot:literal: fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {
        use nvtx_sys as _;

        unsafe extern "system" {
            $(#[link_name = $symbol] pub fn $name $arguments $(-> $result)?;)*
        }
    };
}

/// Defines functions that call what the tool put in their slots, or else give zero.
#[cfg(not(feature = "nvtx"))]
macro_rules! functions {
    ($($_symbol:literal at $slot:literal:
        fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {$(
        #[inline]
        pub unsafe extern "system" fn $name($($argument: $type),*) $(-> $result)? {
            type Function = unsafe extern "system" fn($($type),*) $(-> $result)?;
            // SAFETY: the slot is null or has a function of this type, whose conditions are the
            // caller's to meet. Each result is a number or a pointer, for which zero is valid.
            unsafe {
                let slot = super::dlopen::domain_function($slot);
                match core::mem::transmute::<*mut c_void, Option<Function>>(slot) {
                    Some(function) => function($($argument),*),
                    None => core::mem::zeroed(),
                }
            }
        }
    )*};
}

// Each slot is the function's `NVTX_CBID_CORE2_*`. An `event` points to an `abi::Event`.
functions! {
    "nvtxDomainMarkEx" at 1: fn mark(domain: *mut c_void, event: *const c_void);
    "nvtxDomainRangeStartEx" at 2: fn start(domain: *mut c_void, event: *const c_void) -> u64;
    "nvtxDomainRangeEnd" at 3: fn end(domain: *mut c_void, id: u64);
    "nvtxDomainRangePushEx" at 4: fn push(domain: *mut c_void, event: *const c_void) -> c_int;
    "nvtxDomainRangePop" at 5: fn pop(domain: *mut c_void) -> c_int;
    "nvtxDomainNameCategoryA" at 8: fn name_category(domain: Handle, number: u32, name: *const c_char);
    "nvtxDomainRegisterStringA" at 10: fn register_string(domain: Handle, text: *const c_char) -> Handle;
    "nvtxDomainCreateA" at 12: fn create_domain(name: *const c_char) -> Handle;
    "nvtxInitialize" at 15: fn initialize(reserved: *const c_void);
}
