use range_core::nvtx_range;

#[nvtx_range(metric = TIME, exclude = WAIT)]
async fn f() {}

fn main() {}
