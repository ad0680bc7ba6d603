fn main() {
    range_core::nvtx_counter!("depth", 3, color = "red");
}
