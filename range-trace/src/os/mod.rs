//! What this crate needs of the operating system, and `std` lacks.

#![allow(unsafe_code)]

pub mod signals;

use range_report::Printable;
use std::fmt::Display;
use std::io::Write;

/// Writes to stderr. Unlike `eprint!`, it can't panic, and it takes no lock that a thread stopped
/// by a signal might hold.
pub fn print_error(text: &str) {
    #[cfg(unix)]
    if range_sys::os::has_stderr() {
        // SAFETY: the descriptor is open, and is not closed here.
        let stderr = unsafe { std::os::fd::FromRawFd::from_raw_fd(libc::STDERR_FILENO) };
        let mut stderr = std::mem::ManuallyDrop::<std::fs::File>::new(stderr);
        _ = signals::without_size_signal(|| stderr.write_all(text.as_bytes()));
    }
    #[cfg(not(unix))]
    drop(std::io::stderr().write_all(text.as_bytes()));
}

pub fn warn(message: impl Display) {
    print_error(&format!("range-trace: {}\n", Printable(&message.to_string())));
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

#[cfg(feature = "files")]
pub fn host_name() -> String {
    #[cfg(any(unix, windows))]
    return gethostname::gethostname().to_string_lossy().into_owned();
    #[cfg(not(any(unix, windows)))]
    String::new()
}
