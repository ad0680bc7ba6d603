use range_core::nvtx_range;

#[nvtx_range(per_poll, start_end)]
async fn f() {}

fn main() {}
