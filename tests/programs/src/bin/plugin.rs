//! Built twice: as a `cdylib`, and as the host that loads it. Each has its own range-core.

use range_core::nvtx_range;
use std::ffi::CString;

/// The library's entry point.
#[nvtx_range("library", domain = "shared", category = "of the library")]
#[unsafe(no_mangle)]
pub extern "C" fn plugin_run() {}

/// The host's.
#[nvtx_range("host", domain = "shared", category = "of the host")]
pub fn main() {
    let path = CString::new(std::env::args().nth(1).unwrap()).unwrap();
    // SAFETY: the library is this file, where `plugin_run` has that type.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null());
        let run: extern "C" fn() =
            std::mem::transmute(libc::dlsym(library, c"plugin_run".as_ptr()));
        run();
        libc::dlclose(library);
        // The fork handlers of a library that has gone must not run.
        if libc::fork() == 0 {
            libc::_exit(0);
        }
    }
}
