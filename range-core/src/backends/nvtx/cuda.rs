//! Names for CUDA's streams and devices. They are only numbers to NVTX, so this needs no CUDA.

use super::{api, load};
use crate::backends::joined::with_c_string;
use crate::support::os;
use core::ffi::c_void;
use core::fmt::Display;

pub fn name_cuda_stream(stream: *mut c_void, name: &dyn Display) {
    if load::is_loaded() {
        // SAFETY: the name is a C string, and NVTX only passes the stream on.
        with_c_string(name, |name| unsafe { api::name_stream(stream, name) });
    }
}

pub fn name_cuda_device(ordinal: usize, name: &dyn Display) {
    match ordinal.try_into() {
        _ if !load::is_loaded() => {}
        // SAFETY: the name is a C string.
        Ok(device) => with_c_string(name, |name| unsafe { api::name_device(device, name) }),
        Err(_) => os::warn(format_args!("no CUDA device can have the ordinal {ordinal}")),
    }
}
