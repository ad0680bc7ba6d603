fn main() {
    range_core::nvtx_counter!("depth", "three");
}
