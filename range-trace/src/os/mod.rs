//! What this crate needs of the operating system, and `std` lacks. All of its `unsafe` is here.

#![allow(unsafe_code)]

pub mod files;
pub mod signals;
pub mod threads;

use crate::printable::Printable;
use std::fmt::Display;
use std::io::Write;

/// Writes to stderr. Unlike `eprint!` it can't panic, nor wait for a thread that a signal has stopped.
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

pub fn host_name() -> String {
    #[cfg(any(unix, windows))]
    return gethostname::gethostname().to_string_lossy().into_owned();
    #[cfg(not(any(unix, windows)))]
    String::new()
}

/// When the running process with this id was created, to within a hundredth of a second. `exec` doesn't
/// change that. Only Linux can tell.
pub fn birth_of(pid: u32) -> Option<std::time::SystemTime> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut after_name = status.rsplit_once(") ")?.1.split(' ');
    after_name.next().filter(|&state| state != "Z")?;
    let ticks: f64 = after_name.nth(18)?.parse().ok()?;
    let uptime = std::fs::read_to_string("/proc/uptime").ok()?;
    let uptime: f64 = uptime.split(' ').next()?.parse().ok()?;
    let age = std::time::Duration::try_from_secs_f64(uptime - ticks / TICKS_PER_SECOND);
    std::time::SystemTime::now().checked_sub(age.unwrap_or_default())
}
