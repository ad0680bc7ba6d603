use range_core::nvtx_range;

#[nvtx_range]
const fn f() {}

const _: () = f();

fn main() {}
