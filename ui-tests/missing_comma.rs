use range_core::nvtx_range;

#[nvtx_range("a" payload = 1)]
fn f() {}

fn main() {}
