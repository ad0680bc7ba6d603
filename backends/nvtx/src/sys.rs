//! Loads an NVTX tool through NVIDIA's C code, which also finds a tool that is linked statically.

use crate::abi::{Callbacks, EXPORT_CALLBACKS};
use core::ffi::c_void;
use nvtx_sys as _;
use range_sys::library::{Library, LoadError};

unsafe extern "system" {
    fn nvtxInitialize(reserved: *const c_void);
    /// The function that NVTX passes to a tool, for finding the slots. All copies of NVTX 3 in a
    /// program share the function under this name.
    fn nvtxGetExportTable_v3(id: u32) -> *const c_void;
}

/// Lets NVTX find and initialise its tool, and returns the callbacks through which the slots are
/// read. A slot that no tool has filled is null.
pub fn initialize(_: Option<Library>) -> Result<&'static Callbacks, LoadError> {
    // SAFETY: the reserved argument has to be null. The table of that id is a static `Callbacks`.
    unsafe {
        nvtxInitialize(core::ptr::null());
        Ok(&*nvtxGetExportTable_v3(EXPORT_CALLBACKS).cast())
    }
}
