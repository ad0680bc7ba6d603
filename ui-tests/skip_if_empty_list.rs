use range_core::nvtx_range;

#[nvtx_range(skip_if = [])]
fn f() {}

fn main() {}
