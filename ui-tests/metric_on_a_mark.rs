fn f() {
    range_core::nvtx_mark!(metric = TIME);
}

fn main() {}
