use range_core::nvtx_range;

#[nvtx_range]
struct Model;

const _: Model = Model;

fn main() {}
