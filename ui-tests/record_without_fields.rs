#[range_core::nvtx_range]
fn main() {
    range_core::nvtx_record!();
}
