use range_core::nvtx_range;

#[nvtx_range(payload = xs.into_iter().count())]
fn f(xs: Vec<u8>) {}

fn main() {}
