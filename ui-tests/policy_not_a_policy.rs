use range_core::nvtx_range;

#[nvtx_range(skip_if = range_core::Seq, policy = T)]
fn f<T>() {}

fn main() {}
