//! Writes trace files, in Chrome's JSON and in Perfetto's protobuf. docs/formats.md describes both.

pub mod about;
pub mod args;
mod destination;
mod gzip;
pub mod json;
mod json_text;
mod output;
pub mod path;
pub mod perfetto;
mod streams;
mod trace_file;
mod writer;

pub use destination::Destination;
pub use output::{IS_WRITING, cannot_write};
pub use trace_file::{Slice, TraceFile};
