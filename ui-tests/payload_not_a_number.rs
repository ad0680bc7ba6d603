use range_core::nvtx_range;

#[nvtx_range(payload = text)]
fn f(text: &str) {}

fn main() {}
