use range_core::nvtx_range;

#[nvtx_range(domain = name)]
fn f(name: &str) -> &str {
    name
}

fn main() {}
