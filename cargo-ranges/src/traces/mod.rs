//! Reads and merges trace files.

mod input;
mod merge;
mod output;

pub use input::{summary, title, warn};
pub use merge::merge;
pub use output::{Trace, size};
