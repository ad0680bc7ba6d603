//! What the range path needs of the system, without going through the global allocator.
//!
//! That allocator may be marked, and may hold a lock of its own while it calls marked code.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::CStr;
use core::fmt;
use core::ptr::NonNull;
use std::alloc::{System, handle_alloc_error};
use std::io::Write;

fn allocate(layout: Layout) -> NonNull<u8> {
    // SAFETY: the size is not zero, as the callers check.
    NonNull::new(unsafe { System.alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout))
}

pub fn leak<T>(value: T) -> &'static T {
    const { assert!(size_of::<T>() != 0) };
    let block = allocate(Layout::new::<T>()).cast();
    // SAFETY: the block is new, has the layout of a `T`, and is never freed.
    unsafe {
        block.write(value);
        block.as_ref()
    }
}

pub fn leak_str(text: &str) -> &'static str {
    if text.is_empty() {
        return "";
    }
    let block = allocate(Layout::for_value(text)).as_ptr();
    // SAFETY: the block is new, is never freed, and gets all the bytes of a `str`.
    unsafe {
        block.copy_from_nonoverlapping(text.as_ptr(), text.len());
        str::from_utf8_unchecked(core::slice::from_raw_parts(block, text.len()))
    }
}

/// Unlike `eprintln!`, this doesn't panic on a closed stderr.
pub fn warn(message: fmt::Arguments<'_>) {
    _ = writeln!(std::io::stderr(), "range-core: {message}");
}

#[cfg(unix)]
unsafe extern "C" {
    fn getenv(name: *const core::ffi::c_char) -> Option<NonNull<core::ffi::c_char>>;
    safe fn pthread_atfork(before: Handler, parent: Handler, child: Handler) -> core::ffi::c_int;
}

type Handler = extern "C" fn();

/// The value of an environment variable, unless it is empty. `std::env` would allocate.
#[cfg(unix)]
pub fn variable(name: &CStr) -> Option<&'static str> {
    // SAFETY: `getenv` takes a C string and gives null or one, which is copied at once. Changing
    // the environment while another thread reads it is the `unsafe` of `set_var`.
    let value = unsafe { CStr::from_ptr(getenv(name.as_ptr())?.as_ptr()) };
    (!value.is_empty()).then(|| leak_str(value.to_str().unwrap_or("\u{FFFD}")))
}

#[cfg(not(unix))]
pub fn variable(name: &CStr) -> Option<&'static str> {
    let value = std::env::var_os(name.to_str().ok()?)?;
    (!value.is_empty()).then(|| leak_str(&value.to_string_lossy()))
}

#[cfg(unix)]
pub fn at_fork(before: Handler, parent: Handler, child: Handler) {
    pthread_atfork(before, parent, child);
}

#[cfg(not(unix))]
pub fn at_fork(_: Handler, _: Handler, _: Handler) {}
