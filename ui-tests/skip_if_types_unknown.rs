use range_core::nvtx_range;

#[nvtx_range(skip_if(U = f32))]
mod ops {
    fn scale<T>(_: T) {}
}

fn main() {}
