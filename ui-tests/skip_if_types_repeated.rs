use range_core::nvtx_range;

#[nvtx_range(skip_if(T = f32, T = f64))]
fn scale<T>(_: T) {}

fn main() {}
