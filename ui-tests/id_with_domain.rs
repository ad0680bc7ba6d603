use range_core::nvtx_range;

#[nvtx_range(id = READ, domain = "io")]
fn f() {}

fn main() {}
