use range_core::nvtx_range;

#[nvtx_range(skip_if(T = Vec<_>))]
fn scale<T>(_: T) {}

fn main() {}
