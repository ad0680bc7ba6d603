use range_core::nvtx_range;

#[nvtx_range("a\0b")]
fn f() {}

fn main() {}
