use range_core::nvtx_range;

#[nvtx_range(policy = P)]
fn f<P: range_core::Policy>() {}

fn main() {}
