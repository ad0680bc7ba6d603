//! Trace files, in Chrome's JSON and in Perfetto's protobuf.

mod about;
mod args;
mod file;
mod json;
mod output;
mod perfetto;
#[cfg(feature = "cli")]
mod reader;
#[cfg(feature = "cli")]
mod receiver;
mod writer;

pub use file::TraceFile;
pub use output::cannot_write;
pub use writer::Written;
#[cfg(feature = "cli")]
pub use {reader::Reader, receiver::Receiver};
