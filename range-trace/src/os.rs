//! What this crate needs of the operating system, and `std` lacks.

#![allow(unsafe_code)]

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Unlike `eprintln!`, it can't panic.
pub fn warn(message: impl Display) {
    _ = io::stderr().write_all(format!("range-trace: {message}\n").as_bytes());
}

/// The trimmed value of a variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned())
        .filter(|text| !text.is_empty())
}

pub fn program_name() -> String {
    let program = std::env::current_exe().unwrap_or_default();
    program.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn host_name() -> String {
    #[cfg(any(unix, windows))]
    return gethostname::gethostname().to_string_lossy().into_owned();
    #[cfg(not(any(unix, windows)))]
    String::new()
}

/// Handlers run in the reverse of the order that they were given in.
#[cfg(any(unix, windows))]
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function.
    unsafe { libc::atexit(handler) };
}

/// A thread that `spawn` starts inherits a mask with every signal blocked, so it takes none that
/// the program waits for.
pub fn without_signals<R>(spawn: impl FnOnce() -> R) -> R {
    #[cfg(unix)]
    // SAFETY: a set of signals may be all zeros, and the calls get valid pointers.
    unsafe {
        let [mut all, mut before] = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned
    }
    #[cfg(not(unix))]
    spawn()
}

/// Creates or empties a file, unless another recording has it open.
pub fn create_exclusively(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(windows)]
    const FILE_SHARE_READ: u32 = 1;
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, FILE_SHARE_READ);
    let file = options.write(true).create(true).truncate(false).open(path)?;
    if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        // Some file systems of clusters have no locks, and fail in another way.
        #[cfg(unix)]
        if flock(&file, libc::LOCK_EX).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
        {
            let cause = "another recording is writing it; %p in the path keeps processes apart";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, cause));
        }
        file.set_len(0)?;
    }
    Ok(file)
}

/// Closing the file isn't enough, because a forked child keeps it open.
pub fn unlock(_file: &File) {
    #[cfg(unix)]
    drop(flock(_file, libc::LOCK_UN));
}

#[cfg(unix)]
fn flock(file: &File, operation: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open.
    let status =
        unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(file), operation | libc::LOCK_NB) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// This thread's name.
///
/// `thread::current` panics in a thread's last destructors, and can't be asked first. But `std` gives
/// its threads a stack for signals, which it takes away before any destructor runs.
#[cfg(target_os = "linux")]
pub fn thread_name() -> Option<String> {
    let mut name = [0; 16];
    // SAFETY: a `stack_t` may be all zeros, and the kernel writes at most 16 bytes of a name.
    let is_running = unsafe {
        let mut stack: libc::stack_t = std::mem::zeroed();
        libc::sigaltstack(std::ptr::null(), &mut stack);
        libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
        stack.ss_flags & libc::SS_DISABLE == 0
    };
    if range_core::backend::thread_id() == u64::from(std::process::id()) {
        Some("main".into())
    } else if is_running {
        std::thread::current().name().map(String::from)
    } else {
        Some(std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned())
    }
}

/// This thread's name. `thread::current` panics in a thread's last destructors.
#[cfg(not(target_os = "linux"))]
pub fn thread_name() -> Option<String> {
    std::panic::catch_unwind(|| std::thread::current().name().map(String::from)).ok().flatten()
}
