#[range_core::nvtx_range(fields(?items = xs))]
fn sum(xs: &[u8]) {}

fn main() {}
