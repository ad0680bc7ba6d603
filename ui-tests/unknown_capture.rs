use range_core::nvtx_range;

#[nvtx_range("load {pth}")]
fn f(path: &str) -> &str {
    path
}

fn main() {}
