#[range_core::nvtx_range(fields(xs.len()))]
fn sum(xs: &[u8]) {}

fn main() {}
