use range_core::nvtx_range;

#[nvtx_range]
fn f() {
    #[nvtx_range(domian = "io")]
    let _n = 1;
}

fn main() {}
