//! Finds a function in a tool's shared library, which is never unloaded.

pub use platform::find;

#[cfg(unix)]
mod platform {
    use crate::support::os;
    use core::ffi::{CStr, c_char, c_int, c_void};
    use core::ptr::NonNull;

    const RTLD_LAZY: c_int = 1;

    unsafe extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> Option<NonNull<c_void>>;
        fn dlsym(library: *mut c_void, name: *const c_char) -> Option<NonNull<c_void>>;
        fn dlerror() -> Option<NonNull<c_char>>;
    }

    /// A symbol of the library whose path is in `variable`.
    pub fn find(variable: &CStr, symbol: &CStr) -> Result<NonNull<c_void>, &'static CStr> {
        let path = os::c_variable(variable).ok_or(c"the variable is not set")?;
        // SAFETY: the texts are C strings, and so is the message.
        unsafe {
            let library = dlopen(path.as_ptr(), RTLD_LAZY);
            let found = library.and_then(|library| dlsym(library.as_ptr(), symbol.as_ptr()));
            found.ok_or_else(|| dlerror().map_or(c"", |message| CStr::from_ptr(message.as_ptr())))
        }
    }
}

#[cfg(windows)]
mod platform {
    use core::ffi::{CStr, c_char, c_void};
    use core::ptr::NonNull;
    use std::os::windows::ffi::OsStrExt;
    use std::vec::Vec;

    unsafe extern "system" {
        fn LoadLibraryW(path: *const u16) -> Option<NonNull<c_void>>;
        fn GetProcAddress(library: NonNull<c_void>, name: *const c_char)
        -> Option<NonNull<c_void>>;
    }

    /// A symbol of the library whose path is in `variable`.
    pub fn find(variable: &CStr, symbol: &CStr) -> Result<NonNull<c_void>, &'static CStr> {
        let path = std::env::var_os(&*variable.to_string_lossy()).unwrap_or_default();
        let path = Vec::from_iter(path.encode_wide().chain([0]));
        // SAFETY: both texts end in a NUL.
        unsafe {
            let library = LoadLibraryW(path.as_ptr()).ok_or(c"the library doesn't load")?;
            GetProcAddress(library, symbol.as_ptr()).ok_or(c"the library is no NVTX tool")
        }
    }
}

#[cfg(not(any(unix, windows)))]
mod platform {
    use core::ffi::{CStr, c_void};
    use core::ptr::NonNull;

    pub fn find(_: &CStr, _: &CStr) -> Result<NonNull<c_void>, &'static CStr> {
        Err(c"this platform has no shared libraries")
    }
}
