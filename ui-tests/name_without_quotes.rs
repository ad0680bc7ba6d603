use range_core::nvtx_range;

#[nvtx_range(load)]
fn f() {}

fn main() {}
