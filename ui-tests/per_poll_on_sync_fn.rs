use range_core::nvtx_range;

#[nvtx_range(per_poll)]
fn f() {}

fn main() {}
