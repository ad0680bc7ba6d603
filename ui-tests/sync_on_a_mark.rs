fn main() {
    range_core::nvtx_mark!("done", sync);
}
