use range_core::nvtx_range;

#[nvtx_range(skip, payload = 1)]
fn f() {}

fn main() {}
