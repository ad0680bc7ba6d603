use range_core::nvtx_range;

#[nvtx_range(level = "info")]
fn f() {}

fn main() {}
