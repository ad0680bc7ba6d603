//! Perfetto's protobuf format. docs/formats.md says how this crate uses it.

mod lanes;
mod proto;
#[cfg(feature = "cli")]
mod read;
mod sequence;
mod write;

#[cfg(feature = "cli")]
pub use read::{first_process, read};
pub use write::Writer;
