use range_core::nvtx_range;

#[nvtx_range]
fn f(mut xs: [u8; 2]) {
    (#[nvtx_range] xs).reverse();
}

fn main() {}
