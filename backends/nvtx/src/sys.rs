//! Loads an NVTX tool through NVIDIA's C code, which also finds one that is linked in.

use crate::abi::{Callbacks, EXPORT_CALLBACKS};
use core::ffi::c_void;
use nvtx_sys as _;
use range_sys::library::{Library, LoadError};

unsafe extern "system" {
    fn nvtxInitialize(reserved: *const c_void);
    /// The function that NVTX hands to a tool. Every copy of version 3 in a program shares it by this name.
    fn nvtxGetExportTable_v3(id: u32) -> *const c_void;
}

/// Has NVTX look for its tool, and gives the way to the slots. Those that no tool fills are null.
pub fn initialize(_: Option<Library>) -> Result<&'static Callbacks, LoadError> {
    // SAFETY: the reserved argument has to be null. The table of that id is a static `Callbacks`.
    unsafe {
        nvtxInitialize(core::ptr::null());
        Ok(&*nvtxGetExportTable_v3(EXPORT_CALLBACKS).cast())
    }
}
