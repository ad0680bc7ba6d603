//! A trace file on disk, which is written from inside the profiled program.
//!
//! range-formats gives the bytes. This module keeps them safe from the program and from other
//! processes. [`destination`] decides whether the file that is at a path may be replaced.
//! [`locked`] keeps hold of the file, and [`trace_file`] writes it.

mod destination;
mod locked;
mod trace_file;

pub use destination::Destination;
#[cfg(any(unix, windows))]
pub use trace_file::size;
pub use trace_file::{TraceFile, cannot_write, expand};
