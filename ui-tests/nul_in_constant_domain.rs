use range_core::nvtx_range;

const DOMAIN: &str = "a\0b";

#[nvtx_range(domain = DOMAIN)]
fn f() {}

fn main() {}
