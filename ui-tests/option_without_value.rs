use range_core::nvtx_range;

#[nvtx_range(payload, domain =)]
fn f() {}

fn main() {}
