//! The environment, stderr, threads, `fork` and `exit`.

use core::ffi::CStr;
use core::fmt;
use core::time::Duration;
use std::borrow::Cow;
use std::io::Write;
use std::time::Instant;

/// Unlike `eprintln!`, this doesn't panic on a closed stderr.
pub fn warn(message: fmt::Arguments<'_>) {
    _ = writeln!(std::io::stderr(), "range-core: {message}");
}

/// Sleeps until `is_done`, but no longer than `patience`.
pub fn wait_until(patience: Duration, is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() && began.elapsed() < patience {
        std::thread::sleep(Duration::from_micros(20) + began.elapsed() / 16);
    }
}

type Handler = extern "C" fn();

#[cfg(unix)]
unsafe extern "C" {
    fn getenv(name: *const core::ffi::c_char) -> Option<core::ptr::NonNull<core::ffi::c_char>>;
    safe fn pthread_atfork(before: Handler, parent: Handler, child: Handler) -> core::ffi::c_int;
}

/// The value of an environment variable, unless it is empty. `std::env` would allocate.
///
/// It is the environment's own text, so copy it to keep it.
#[cfg(unix)]
pub fn c_variable(name: &CStr) -> Option<&CStr> {
    // SAFETY: `getenv` takes a C string and gives null or one. Changing the environment while
    // another thread reads it is the `unsafe` of `set_var`.
    let value = unsafe { CStr::from_ptr(getenv(name.as_ptr())?.as_ptr()) };
    (!value.is_empty()).then_some(value)
}

#[cfg(unix)]
pub fn variable(name: &CStr) -> Option<Cow<'_, str>> {
    c_variable(name).map(|value| value.to_str().unwrap_or("\u{FFFD}").into())
}

#[cfg(not(unix))]
pub fn variable(name: &CStr) -> Option<Cow<'_, str>> {
    let value = std::env::var_os(name.to_str().ok()?)?;
    (!value.is_empty()).then(|| value.to_string_lossy().into_owned().into())
}

#[cfg(unix)]
pub fn at_fork(before: Handler, parent: Handler, child: Handler) {
    pthread_atfork(before, parent, child);
}

#[cfg(not(unix))]
pub fn at_fork(_: Handler, _: Handler, _: Handler) {}

/// In a library, the handler runs when that is unloaded, if it is before the exit.
#[cfg(any(unix, windows))]
pub fn at_exit(handler: Handler) {
    unsafe extern "C" {
        safe fn atexit(handler: Handler) -> core::ffi::c_int;
    }
    atexit(handler);
}

#[cfg(not(any(unix, windows)))]
pub fn at_exit(_: Handler) {}

/// The operating system's id for this thread, as profilers and debuggers show it. On a platform
/// that has none, it is another number that no living thread shares.
///
/// ```
/// use range_core::backend::thread_id;
///
/// assert_ne!(thread_id(), std::thread::spawn(thread_id).join().unwrap());
/// ```
#[must_use]
pub fn thread_id() -> u64 {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        // glibc has `gettid` only from 2.30. The id is in that of the thread's clock, as the
        // kernel lays it out, on every version and processor.
        unsafe extern "C" {
            safe fn pthread_self() -> usize;
            fn pthread_getcpuclockid(thread: usize, clock: &mut i32) -> core::ffi::c_int;
        }
        let mut clock = 0;
        // SAFETY: this thread is alive.
        unsafe { pthread_getcpuclockid(pthread_self(), &mut clock) };
        !(clock >> 3) as u64
    }
    #[cfg(windows)]
    {
        unsafe extern "system" {
            safe fn GetCurrentThreadId() -> u32;
        }
        GetCurrentThreadId().into()
    }
    #[cfg(not(any(target_os = "linux", target_os = "android", windows)))]
    {
        use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        static LAST: AtomicUsize = AtomicUsize::new(0);
        std::thread_local!(static ID: usize = LAST.fetch_add(1, Relaxed) + 1);
        ID.with(|id| *id as u64)
    }
}
