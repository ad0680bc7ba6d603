use range_core::nvtx_range;

struct Plain;

#[nvtx_range(skip_if = Plain)]
fn f(_: impl range_core::Policy) {}

fn main() {}
