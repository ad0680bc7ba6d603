//! What this crate needs of the operating system, and `std` lacks. All of its `unsafe` is here.

#![allow(unsafe_code)]

pub mod files;
pub mod signals;
pub mod threads;

use crate::printable::Printable;
use std::fmt::Display;
use std::io::{self, Write};

/// Writes to stderr. Unlike `eprint!` it can't panic, nor wait for a thread that a signal has stopped.
pub fn print_error(text: &str) {
    #[cfg(unix)]
    if let Ok(own) = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned() {
        return drop(signals::without_size_signal(|| {
            std::fs::File::from(own).write_all(text.as_bytes())
        }));
    }
    _ = io::stderr().write_all(text.as_bytes());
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
