//! A tool's shared library, which is never unloaded.
//!
//! On Unix this module calls `dlopen` and `dlsym` directly. libloading would call the global
//! allocator for each error, and errors are routine here: a tool often lacks a function.
//!
//! ```
//! // SAFETY: there is no such library, so no code runs.
//! assert!(unsafe { range_sys::library::Library::open(c"no such library") }.is_err());
//! ```

use crate::heap::Box;
use core::ffi::{CStr, c_void};

/// The handle of a loaded library.
#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

/// Why a library doesn't load.
pub type LoadError = Box<str>;

impl Library {
    /// On Linux, a handle that searches everything that is loaded already (`RTLD_DEFAULT`).
    pub const LOADED: Self = Self(core::ptr::null_mut());

    /// Loads the library at `path`, or the one of that name on the system's search path.
    ///
    /// # Safety
    ///
    /// Loading the library runs its code, which has to be sound.
    pub unsafe fn open(path: &CStr) -> Result<Self, LoadError> {
        // SAFETY: as the caller promised.
        unsafe { platform::open(path) }.map(Self)
    }

    /// Opens the library whose path is in an environment variable.
    ///
    /// # Safety
    ///
    /// As for [`open`](Self::open).
    pub unsafe fn open_variable(name: &CStr) -> Result<Self, LoadError> {
        // SAFETY: as the caller promised.
        let open = |path: &CStr| unsafe { Self::open(path) };
        #[cfg(unix)]
        let opened = crate::os::with_variable(name, open);
        #[cfg(not(unix))]
        let opened = crate::os::variable(name)
            .map(|path| crate::text::with_c_str(format_args!("{path}"), open));
        opened.unwrap_or_else(|| Err("the variable is not set".into()))
    }

    /// Finds a function of the library.
    ///
    /// # Safety
    ///
    /// `F` is a pointer to the type of the function that has this name.
    pub unsafe fn function<F: Copy>(self, name: &CStr) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        // SAFETY: the handle is null or came from `open`. The caller guarantees the type `F`.
        unsafe {
            let address = platform::symbol(self.0, name);
            (!address.is_null()).then(|| core::mem::transmute_copy(&address))
        }
    }
}

/// Whether the C library is linked statically into the program. Loading a tool would then load a
/// second C library, and crash the program.
///
/// The check is made at run time, because `+crt-static` may be given for the final link alone.
pub fn is_linked_statically() -> bool {
    // SAFETY: a null handle is valid on Linux.
    cfg!(target_os = "linux") && unsafe { platform::symbol(Library::LOADED.0, c"getenv") }.is_null()
}

/// Whether a loaded library has a file name that starts with `file`. On platforms other than Linux,
/// the answer is always `false`.
///
/// Unlike `dlopen`, this doesn't wait for another thread that is in a library's constructor or destructor.
#[cfg(target_os = "linux")]
pub fn is_loaded(mut file: &str) -> bool {
    unsafe extern "C" fn has_file_prefix(
        library: *mut libc::dl_phdr_info,
        _: usize,
        file: *mut c_void,
    ) -> core::ffi::c_int {
        // SAFETY: the linker gives a valid struct with a C string in it, and `file` is the `&str` below.
        let (path, file) = unsafe { (CStr::from_ptr((*library).dlpi_name), *file.cast::<&str>()) };
        let name = path.to_bytes().rsplit(|&byte| byte == b'/').next();
        name.is_some_and(|name| name.starts_with(file.as_bytes())).into()
    }

    // SAFETY: the data pointer points to a `&str`, as the callback expects.
    unsafe { libc::dl_iterate_phdr(Some(has_file_prefix), (&raw mut file).cast()) != 0 }
}

/// Whether a library is loaded. On platforms other than Linux, the answer is always `false`.
#[cfg(not(target_os = "linux"))]
pub fn is_loaded(_: &str) -> bool {
    false
}

#[cfg(unix)]
mod platform {
    use super::{CStr, LoadError, c_void};

    pub unsafe fn open(path: &CStr) -> Result<*mut c_void, LoadError> {
        // SAFETY: the path and the message from `dlerror` are C strings. The message is valid only
        // until the next call into the dynamic linker, so it is copied at once.
        unsafe {
            let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
            if !handle.is_null() {
                return Ok(handle);
            }
            let message =
                core::ptr::NonNull::new(libc::dlerror()).map(|text| CStr::from_ptr(text.as_ptr()));
            Err(message
                .and_then(|message| message.to_str().ok())
                .unwrap_or("it doesn't load")
                .into())
        }
    }

    pub unsafe fn symbol(handle: *mut c_void, name: &CStr) -> *mut c_void {
        // SAFETY: the name is a C string, and the caller vouches for the handle.
        unsafe { libc::dlsym(handle, name.as_ptr()) }
    }
}

#[cfg(windows)]
mod platform {
    use super::{CStr, LoadError, c_void};
    use core::mem::ManuallyDrop;
    use libloading::os::windows::Library;
    use std::string::ToString;

    pub unsafe fn open(path: &CStr) -> Result<*mut c_void, LoadError> {
        // SAFETY: the caller vouches for the library.
        let library = unsafe { Library::new(&*path.to_string_lossy()) };
        Ok(library.map_err(|error| LoadError::from(&*error.to_string()))?.into_raw() as *mut c_void)
    }

    pub unsafe fn symbol(handle: *mut c_void, name: &CStr) -> *mut c_void {
        // SAFETY: the caller guarantees a valid handle, and `ManuallyDrop` keeps it open. The
        // symbol is read only as an address, which suits a symbol of any type.
        let symbol = unsafe {
            ManuallyDrop::new(Library::from_raw(handle as _)).get(name.to_bytes_with_nul())
        };
        symbol.map_or(core::ptr::null_mut(), |address| *address)
    }
}

#[cfg(not(any(unix, windows)))]
mod platform {
    use super::{CStr, LoadError, c_void};

    pub unsafe fn open(_: &CStr) -> Result<*mut c_void, LoadError> {
        Err("this platform has no shared libraries".into())
    }

    pub unsafe fn symbol(_: *mut c_void, _: &CStr) -> *mut c_void {
        core::ptr::null_mut()
    }
}
