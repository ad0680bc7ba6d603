fn main() {
    let _request = range_core::nvtx_start!("request");
    range_core::nvtx_mark!("row", parent = _request);
}
