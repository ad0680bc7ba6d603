const STEP: &str = "step";

#[range_core::nvtx_range(STEP)]
fn step() {}

#[range_core::nvtx_range(concat!(STEP))]
fn main() {}
