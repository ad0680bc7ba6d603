//! A tool's shared library, which is never unloaded.

use core::ffi::{CStr, c_void};
use core::ptr::NonNull;

#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

type Found<T> = Result<T, &'static CStr>;

/// A symbol of the library whose path is in `variable`.
#[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
pub fn find(variable: &CStr, symbol: &CStr) -> Found<NonNull<c_void>> {
    Library::in_variable(variable)?.symbol(symbol)
}

/// A tool brings a second C library into such a program, and crashes it. This asks at run time,
/// because `+crt-static` may be given for the final link alone.
pub fn is_linked_statically() -> bool {
    cfg!(target_os = "linux") && Library::LOADED.symbol(c"getenv").is_err()
}

impl Library {
    /// On Linux, all that the dynamic linker has loaded.
    pub const LOADED: Self = Self(core::ptr::null_mut());
}

#[cfg(unix)]
mod unix {
    use super::{CStr, Found, Library, NonNull, c_void};
    use core::ffi::{c_char, c_int};

    const RTLD_LAZY: c_int = 1;

    unsafe extern "C" {
        fn dlopen(path: *const c_char, flags: c_int) -> Option<NonNull<c_void>>;
        fn dlsym(library: *mut c_void, name: *const c_char) -> Option<NonNull<c_void>>;
        safe fn dlerror() -> Option<NonNull<c_char>>;
    }

    /// It lasts until the next call into the dynamic linker.
    fn last_error() -> &'static CStr {
        // SAFETY: the message is a C string.
        dlerror().map_or(c"", |message| unsafe { CStr::from_ptr(message.as_ptr()) })
    }

    impl Library {
        pub fn open(path: &CStr) -> Found<Self> {
            // SAFETY: the path is a C string.
            unsafe { dlopen(path.as_ptr(), RTLD_LAZY) }
                .map(|handle| Self(handle.as_ptr()))
                .ok_or_else(last_error)
        }

        #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
        pub(super) fn in_variable(variable: &CStr) -> Found<Self> {
            Self::open(crate::support::os::c_variable(variable).ok_or(c"the variable is not set")?)
        }

        pub fn symbol(self, name: &CStr) -> Found<NonNull<c_void>> {
            // SAFETY: the handle is null or from `dlopen`, and the name is a C string.
            unsafe { dlsym(self.0, name.as_ptr()) }.ok_or_else(last_error)
        }
    }
}

#[cfg(windows)]
mod windows {
    use super::{CStr, Found, Library, NonNull, c_void};
    use core::ffi::c_char;
    use std::ffi::OsStr;
    use std::os::windows::ffi::OsStrExt;
    use std::vec::Vec;

    unsafe extern "system" {
        fn LoadLibraryW(path: *const u16) -> Option<NonNull<c_void>>;
        fn GetProcAddress(library: *mut c_void, name: *const c_char) -> Option<NonNull<c_void>>;
    }

    impl Library {
        fn load(path: &OsStr) -> Found<Self> {
            let path = Vec::from_iter(path.encode_wide().chain([0]));
            // SAFETY: the path ends in a NUL.
            let handle = unsafe { LoadLibraryW(path.as_ptr()) };
            Ok(Self(handle.ok_or(c"the library doesn't load")?.as_ptr()))
        }

        #[cfg(feature = "roctx")]
        pub fn open(path: &CStr) -> Found<Self> {
            Self::load(OsStr::new(&*path.to_string_lossy()))
        }

        #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
        pub(super) fn in_variable(variable: &CStr) -> Found<Self> {
            Self::load(&std::env::var_os(&*variable.to_string_lossy()).unwrap_or_default())
        }

        pub fn symbol(self, name: &CStr) -> Found<NonNull<c_void>> {
            // SAFETY: the handle is null or a library's, and the name is a C string.
            unsafe { GetProcAddress(self.0, name.as_ptr()) }.ok_or(c"the library lacks a function")
        }
    }
}

#[cfg(not(any(unix, windows)))]
impl Library {
    const NONE: &CStr = c"this platform has no shared libraries";

    #[cfg(feature = "roctx")]
    pub fn open(_: &CStr) -> Found<Self> {
        Err(Self::NONE)
    }

    #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
    fn in_variable(_: &CStr) -> Found<Self> {
        Err(Self::NONE)
    }

    pub fn symbol(self, _: &CStr) -> Found<NonNull<c_void>> {
        _ = self.0;
        Err(Self::NONE)
    }
}
