#[range_core::nvtx_range(fields(path, ratios = [0.5]))]
fn load(path: &std::path::Path) {}

fn main() {}
