use range_core::nvtx_range;

#[nvtx_range(color = "gren")]
fn f() {}

fn main() {}
