use range_core::nvtx_range;

#[nvtx_range(when = n)]
fn f(n: u8) {}

fn main() {}
