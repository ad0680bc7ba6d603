use range_core::nvtx_range;

#[derive(range_core::Policy)]
struct With<T>(T);

#[nvtx_range(skip_if = With<u8>)]
fn f(_: impl range_core::Policy) {}

fn main() {}
