fn main() {
    let request = range_core::nvtx_start!("request");
    drop(request);
    range_core::nvtx_block!("row", parent = request, {});
}
