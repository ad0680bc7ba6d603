#[range_core::nvtx_range(fields(n, n = 2))]
fn step(n: u8) {}

fn main() {}
