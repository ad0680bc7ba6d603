use range_core::nvtx_range;

struct Model;

#[nvtx_range("model")]
impl Model {
    fn a() {}
    fn b() {}
}

fn main() {}
