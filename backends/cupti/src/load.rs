//! Loads CUPTI in a way that can't break a library that is loaded later.
//!
//! All versions of CUPTI 12 have the soname `libcupti.so.12`. When a library that is loaded later
//! needs that name, the dynamic linker gives it the CUPTI that is loaded already. PyTorch then
//! fails to import if that CUPTI is older than PyTorch's own. So of the libraries that the search
//! finds, only the Python environment's CUPTI is loaded under its real name. Any other is loaded as
//! a copy with a different soname.

use crate::driver;
use crate::library::Functions;
use crate::search;
use libloading::os::unix::{Library, RTLD_NOW};
use range_sys::os;
use std::ffi::{CString, OsStr, c_int};
use std::fs::{self, File};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MIN_MAJOR_VERSION: c_int = 11;

/// Loads the CUPTI that `NVTX_RANGE_CUPTI` names. Without that variable, uses a CUPTI that is
/// loaded already, or else searches for one.
pub fn find() -> Option<Functions> {
    let named = std::env::var("NVTX_RANGE_CUPTI").unwrap_or_default();
    if !named.trim().is_empty() {
        let warn = |error: &_| os::warn(format_args!("cannot load NVTX_RANGE_CUPTI: {error}"));
        return open(named.trim().as_ref(), 0).inspect_err(warn).ok();
    }
    // A CUPTI that is newer than the driver doesn't work, so try the driver's major version first,
    // and then older ones.
    let majors = (MIN_MAJOR_VERSION..=driver::major_version()?).rev();
    let names = Vec::from_iter(majors.map(|major| format!("libcupti.so.{major}")));
    let loaded = names.iter().find_map(|name| open(name.as_ref(), libc::RTLD_NOLOAD).ok());
    loaded.or_else(|| {
        names.iter().find_map(|name| {
            let shared = search::in_python_environment(name);
            let shared = shared.iter().find_map(|path| open(path.as_ref(), 0).ok());
            shared.or_else(|| {
                search::elsewhere(name).iter().find_map(|path| open_patched_copy(path, name))
            })
        })
    })
}

/// Loads a patched copy of the library from memory. The copy's soname is `name` in capitals.
///
/// The copy also registers no exit handlers, which another thread's `exit` could run while the copy
/// is still loading. To that end, its import of `__cxa_atexit` is renamed to `isascii`. That
/// function has the same symbol version, has no side effects, and returns 0 (success) when its
/// argument is an address. Its name is also short enough to leave the last four letters of
/// `__cxa_atexit` intact, which the library's string table reuses as the name `exit`.
fn open_patched_copy(path: &Path, name: &str) -> Option<Functions> {
    let mut bytes = fs::read(path).ok()?;
    let name = CString::new(name).ok()?;
    replace(&mut bytes, name.as_bytes_with_nul(), &name.as_bytes().to_ascii_uppercase());
    replace(&mut bytes, b"__cxa_atexit\0", b"isascii\0");
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    let mut copy = unsafe {
        let descriptor = libc::syscall(libc::SYS_memfd_create, name.as_ptr(), libc::MFD_CLOEXEC);
        (descriptor >= 0).then(|| File::from_raw_fd(descriptor as c_int))?
    };
    copy.write_all(&bytes).ok()?;
    // The dynamic linker identifies a loaded library by its path. The extra dots keep this path
    // from matching that of an earlier copy, or of other code, with the same descriptor number.
    static COPIES: AtomicUsize = AtomicUsize::new(0);
    let dots = "./".repeat(2 + COPIES.fetch_add(1, Relaxed) % 1000);
    open(format!("/proc/self/{dots}fd/{}", copy.as_raw_fd()).as_ref(), 0).ok()
}

/// Overwrites the start of every occurrence of `old` with `new`.
fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for start in memchr::memmem::find_iter(bytes, old).collect::<Vec<_>>() {
        bytes[start..][..new.len()].copy_from_slice(new);
    }
}

fn open(path: &OsStr, flags: c_int) -> Result<Functions, libloading::Error> {
    // SAFETY: the library is NVIDIA's CUPTI, and the fields have the types that its headers
    // declare.
    unsafe {
        let library = ManuallyDrop::new(Library::open(Some(path), RTLD_NOW | flags)?);
        Ok(Functions {
            subscribe: *library.get(b"cuptiSubscribe")?,
            unsubscribe: *library.get(b"cuptiUnsubscribe")?,
            enable_domain: *library.get(b"cuptiEnableDomain")?,
            timestamp: *library.get(b"cuptiGetTimestamp")?,
            register_buffers: *library.get(b"cuptiActivityRegisterCallbacks")?,
            enable: *library.get(b"cuptiActivityEnable")?,
            disable: *library.get(b"cuptiActivityDisable")?,
            flush: *library.get(b"cuptiActivityFlushAll")?,
            next_record: *library.get(b"cuptiActivityGetNextRecord")?,
            take_dropped: *library.get(b"cuptiActivityGetNumDroppedRecords")?,
        })
    }
}
