use range_core::nvtx_range;

#[nvtx_range("a", generics)]
fn f() {}

fn main() {}
