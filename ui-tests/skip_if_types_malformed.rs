use range_core::nvtx_range;

#[nvtx_range(skip_if(T == f32))]
fn scale<T>(_: T) {}

#[nvtx_range(skip_if(n < 64))]
fn fill(n: usize) -> usize {
    n
}

fn main() {}
