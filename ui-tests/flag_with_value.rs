use range_core::nvtx_range;

#[nvtx_range(generics = true)]
fn f() {}

fn main() {}
