//! The environment, stderr, threads, `fork` and `exit`.
//!
//! ```
//! use range_sys::os;
//!
//! assert_eq!(os::process_id(), std::process::id());
//! assert!(os::variable(c"NO_SUCH_VARIABLE").is_none());
//! ```

use crate::heap::Box;
use core::ffi::CStr;
use core::fmt;
use core::time::Duration;
use std::io::Write;
use std::time::Instant;

/// Prints a warning from range-core. Unlike `eprintln!`, this doesn't panic on a closed stderr.
pub fn warn(message: fmt::Arguments<'_>) {
    if has_stderr() {
        _ = writeln!(std::io::stderr(), "range-core: {message}");
    }
}

/// Whether file descriptor 2 is really stderr, and not a file that the program opened after closing
/// stderr.
///
/// The close-on-exec flag tells the two apart. A real stderr is inherited or is put in place by
/// `dup2`, and so lacks the flag. The files and sockets that a program opens for itself have it.
pub fn has_stderr() -> bool {
    // SAFETY: the call takes no pointers, and changes nothing.
    #[cfg(unix)]
    return unsafe { libc::fcntl(libc::STDERR_FILENO, libc::F_GETFD) } == 0;
    #[cfg(not(unix))]
    true
}

/// Whether text for this stream should have colour. It has to be a terminal that can show that, and
/// `NO_COLOR` must not be set.
pub fn wants_colour(stream: &impl std::io::IsTerminal) -> bool {
    let can_show = variable(c"TERM").is_some_and(|terminal| &*terminal != "dumb");
    stream.is_terminal() && can_show && variable(c"NO_COLOR").is_none()
}

/// The id of this process, or 1 on a platform that has no processes.
pub fn process_id() -> u32 {
    if cfg!(any(unix, windows)) { std::process::id() } else { 1 }
}

/// Polls `is_done`, with growing sleeps in between, until it returns `true` or `timeout` has
/// passed.
pub fn wait_until(timeout: Duration, is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() && began.elapsed() < timeout {
        std::thread::sleep(Duration::from_micros(20) + began.elapsed() / 16);
    }
}

/// Calls `then` with the value of an environment variable, if that is set. This uses `getenv`,
/// because `std::env` would call the global allocator.
#[cfg(unix)]
pub(crate) fn with_variable<R>(name: &CStr, then: impl FnOnce(&CStr) -> R) -> Option<R> {
    // SAFETY: `getenv` takes a C string, and returns null or a C string. Whoever calls the unsafe
    // `set_var` has to ensure that no other thread reads the environment meanwhile.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        (!value.is_null()).then(|| then(CStr::from_ptr(value)))
    }
}

/// The value of an environment variable, unless it is blank.
pub fn variable(name: &CStr) -> Option<Box<str>> {
    #[cfg(unix)]
    let value = with_variable(name, |value| Box::from(value.to_str().unwrap_or("\u{FFFD}")));
    #[cfg(not(unix))]
    let value =
        std::env::var_os(name.to_str().ok()?).map(|value| Box::from(&*value.to_string_lossy()));
    value.filter(|value: &Box<str>| !value.trim().is_empty())
}

type Handler = extern "C" fn();

/// Registers handlers for each `fork`. The first runs before the `fork`. The second runs after it
/// in the parent, and the third in the child.
pub fn at_fork(_before: Handler, _in_parent: Handler, _in_child: Handler) {
    // SAFETY: the handlers are safe functions.
    #[cfg(unix)]
    unsafe {
        libc::pthread_atfork(Some(_before), Some(_in_parent), Some(_in_child))
    };
}

/// Registers a handler that runs when the process exits. If this code is in a shared library that
/// is unloaded earlier, the handler runs then.
pub fn at_exit(_handler: Handler) {
    // SAFETY: the handler is a safe function.
    #[cfg(any(unix, windows))]
    unsafe {
        libc::atexit(_handler)
    };
}

/// The operating system's id for this thread, as profilers and debuggers show it. On a platform
/// other than Linux, Android and Windows, the id is a number that no other living thread has.
///
/// ```
/// # use range_sys::os::thread_id;
/// assert_ne!(thread_id(), std::thread::spawn(thread_id).join().unwrap());
/// ```
#[must_use]
pub fn thread_id() -> u64 {
    // SAFETY: the call takes no argument, and can't fail. It is a raw system call because glibc has
    // `gettid` only from version 2.30.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    return unsafe { libc::syscall(libc::SYS_gettid) } as u64;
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

/// The nanoseconds on a clock that all the processes of this machine share.
///
/// ```
/// # use range_sys::os::machine_time;
/// assert!(machine_time() <= machine_time());
/// ```
#[inline]
#[must_use]
pub fn machine_time() -> u64 {
    // SAFETY: all zeros is a valid time, and the pointer is valid.
    #[cfg(unix)]
    unsafe {
        let mut time: libc::timespec = core::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }
    #[cfg(not(unix))]
    (std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64)
}
