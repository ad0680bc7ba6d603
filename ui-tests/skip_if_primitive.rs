use range_core::nvtx_range;

#[nvtx_range(skip_if = f32)]
fn scale<T>(_: T) {}

fn main() {}
