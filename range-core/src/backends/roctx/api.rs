//! The functions of `roctx.h`.

use crate::backends::library::Library;
use core::ffi::{CStr, c_char, c_int};

pub struct Api {
    pub push: unsafe extern "C" fn(*const c_char) -> c_int,
    pub pop: extern "C" fn() -> c_int,
    pub start: unsafe extern "C" fn(*const c_char) -> u64,
    pub stop: extern "C" fn(u64),
    pub mark: unsafe extern "C" fn(*const c_char),
    /// Names the calling thread. Only the newer library has it.
    pub name_thread: Option<unsafe extern "C" fn(*const c_char) -> c_int>,
}

impl Api {
    pub fn of(library: Library) -> Result<Self, &'static CStr> {
        /// # Safety
        ///
        /// `F` is a pointer to the function's type.
        unsafe fn function<F>(library: Library, name: &CStr) -> Result<F, &'static CStr> {
            // SAFETY: as the caller promised.
            library.symbol(name).map(|address| unsafe { core::mem::transmute_copy(&address) })
        }

        // SAFETY: the types of the fields are those in the header.
        unsafe {
            Ok(Self {
                push: function(library, c"roctxRangePushA")?,
                pop: function(library, c"roctxRangePop")?,
                start: function(library, c"roctxRangeStartA")?,
                stop: function(library, c"roctxRangeStop")?,
                mark: function(library, c"roctxMarkA")?,
                name_thread: function(library, c"roctxNameOsThread").ok(),
            })
        }
    }
}
