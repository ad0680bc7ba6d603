use range_core::nvtx_range;

#[nvtx_range("")]
fn f() {}

fn main() {}
