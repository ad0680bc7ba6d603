#[deny(unused_must_use)]
fn f() {
    range_core::nvtx_start!();
}

fn main() {}
