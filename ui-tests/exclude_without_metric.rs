use range_core::nvtx_range;

#[nvtx_range(exclude = WAIT)]
fn f() {}

fn main() {}
