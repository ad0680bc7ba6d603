use range_core::nvtx_range;

#[derive(range_core::Policy)]
struct With<T>(T);
type Bytes = With<u8>;

#[nvtx_range(skip_if = Bytes)]
fn f(_: impl range_core::Policy) {}

fn main() {}
