use range_core::nvtx_range;

#[nvtx_range(args(xs.len()))]
fn f(xs: &[u8]) -> &[u8] {
    xs
}

fn main() {}
