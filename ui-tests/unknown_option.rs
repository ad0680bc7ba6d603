use range_core::nvtx_range;

#[nvtx_range(paylod = 1, colour = "red")]
fn f() {}

fn main() {}
