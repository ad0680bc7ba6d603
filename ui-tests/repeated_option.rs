use range_core::nvtx_range;

#[nvtx_range("a", domain = "d", name = "b", domain = "e")]
fn f() {}

fn main() {}
