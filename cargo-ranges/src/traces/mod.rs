//! Reads and merges trace files.

mod input;
mod merge;

pub use input::{summary, warn};
pub use merge::{merge, open_locked};
