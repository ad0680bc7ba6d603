//! The functions of `roctx.h`, behind safe methods.

use core::ffi::{CStr, c_char, c_int};
use range_sys::library::Library;

pub struct RoctxLibrary {
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    start: unsafe extern "C" fn(*const c_char) -> u64,
    mark: unsafe extern "C" fn(*const c_char),
    /// Only the SDK library has this function, and the legacy library lacks it.
    name_thread: Option<unsafe extern "C" fn(*const c_char) -> c_int>,
    pub pop: extern "C" fn() -> c_int,
    pub stop: extern "C" fn(u64),
}

impl RoctxLibrary {
    pub fn new(library: Library) -> Option<Self> {
        // SAFETY: the types of the fields are those in the header.
        unsafe {
            Some(Self {
                push: library.function(c"roctxRangePushA")?,
                start: library.function(c"roctxRangeStartA")?,
                mark: library.function(c"roctxMarkA")?,
                name_thread: library.function(c"roctxNameOsThread"),
                pop: library.function(c"roctxRangePop")?,
                stop: library.function(c"roctxRangeStop")?,
            })
        }
    }

    pub fn push(&self, text: &CStr) {
        // SAFETY: the function accepts any C string.
        unsafe { (self.push)(text.as_ptr()) };
    }

    pub fn start(&self, text: &CStr) -> u64 {
        // SAFETY: the function accepts any C string.
        unsafe { (self.start)(text.as_ptr()) }
    }

    pub fn mark(&self, text: &CStr) {
        // SAFETY: the function accepts any C string.
        unsafe { (self.mark)(text.as_ptr()) };
    }

    pub fn name_this_thread(&self, name: &CStr) {
        if let Some(name_thread) = self.name_thread {
            // SAFETY: the function accepts any C string.
            unsafe { name_thread(name.as_ptr()) };
        }
    }
}
