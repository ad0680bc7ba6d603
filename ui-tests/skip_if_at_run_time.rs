use range_core::nvtx_range;

#[nvtx_range(skip_if = n < 64)]
fn f(n: u8) -> u8 {
    n
}

fn main() {}
