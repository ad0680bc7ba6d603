//! Reads trace files: our own in both formats, and Chrome's JSON from any tool.

mod file;
mod json;
mod perfetto;
mod receiver;
mod revision_1;

pub use file::{Alignment, Contents, Format};
pub use receiver::{Outcome, Receiver};
