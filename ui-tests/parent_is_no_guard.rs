fn main() {
    let request = "request";
    range_core::nvtx_block!("row", parent = request, {});
}
