use range_core::nvtx_range;

#[nvtx_range(skip_if = range_core::Seq)]
fn f<P>(_: P) {}

fn main() {}
