use range_core::nvtx_range;

#[nvtx_range(name = rows)]
fn f(rows: Vec<u8>) {}

fn main() {}
