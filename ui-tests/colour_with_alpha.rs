use range_core::nvtx_range;

#[nvtx_range(color = 0xFF76B900)]
fn f() {}

fn main() {}
