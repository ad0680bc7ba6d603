use range_core::nvtx_range;

#[nvtx_range(args(n, n = 1))]
fn f(n: u8) -> u8 {
    n
}

fn main() {}
