fn main() {
    let request = 7_u8;
    range_core::nvtx_record!(request; rows = 3);
}
