//! The pointers to CUPTI's functions. They stay valid, because the library is never unloaded.

use crate::abi::Status;
use std::ffi::c_void;
use std::sync::OnceLock;

pub type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const u8);
pub type Request = extern "C" fn(&mut *mut u8, &mut usize, &mut usize);
pub type Complete = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);

/// CUPTI's functions. Where one takes a subscriber's handle, or a pointer that this crate always
/// leaves null, the parameter is declared as a `usize`.
pub struct Functions {
    pub subscribe: unsafe extern "C" fn(&mut usize, Callback, usize) -> Status,
    pub unsubscribe: unsafe extern "C" fn(usize) -> Status,
    pub enable_domain: unsafe extern "C" fn(u32, usize, u32) -> Status,
    pub timestamp: extern "C" fn(&mut u64) -> Status,
    pub register_buffers: unsafe extern "C" fn(Request, Complete) -> Status,
    pub enable: extern "C" fn(u32) -> Status,
    pub disable: extern "C" fn(u32) -> Status,
    pub flush: extern "C" fn(u32) -> Status,
    pub next_record: unsafe extern "C" fn(*mut u8, usize, &mut *const u8) -> Status,
    pub take_dropped: unsafe extern "C" fn(usize, u32, &mut usize) -> Status,
}

/// Unset until the first attach has searched for the library, and then `None` if none was found.
pub static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();

pub fn functions() -> Option<&'static Functions> {
    FUNCTIONS.get()?.as_ref()
}
