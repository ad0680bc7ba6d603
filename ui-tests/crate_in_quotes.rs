use range_core::nvtx_range;

#[nvtx_range(crate = "range_core")]
fn f() {}

fn main() {}
