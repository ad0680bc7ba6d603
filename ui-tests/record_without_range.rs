fn plain() {
    range_core::nvtx_record!(rows = 3);
}

#[range_core::nvtx_range(skip)]
fn skipped() {
    range_core::nvtx_record!(rows = 3);
}

fn main() {}
