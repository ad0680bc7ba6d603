//! Chrome's Trace Event format. docs/formats.md says how this crate uses it.

#[cfg(feature = "cli")]
mod foreign;
#[cfg(feature = "cli")]
mod nest;
#[cfg(feature = "cli")]
mod own;
#[cfg(feature = "cli")]
mod parse;
#[cfg(feature = "cli")]
mod read;
mod write;

#[cfg(feature = "cli")]
pub use read::{Head, read};
pub use write::Writer;
