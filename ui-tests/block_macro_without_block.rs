fn f() {
    range_core::nvtx_block!("a", f());
}

fn main() {}
