//! What reaches an NVTX tool. `main.rs` includes this once for each feature that leads there.

mod calls;
mod cost;
mod hazards;
mod nsys;
mod spans;
mod values;

use super::FEATURE;
use crate::support::Build;

/// A debug build with the feature under test, and these others.
fn debug(others: &str) -> Build {
    Build::debug(&format!("{FEATURE},{others}"))
}
