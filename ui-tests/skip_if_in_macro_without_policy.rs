fn f<P: range_core::Policy>() {
    range_core::nvtx_scope!(skip_if = range_core::Seq);
}

fn main() {}
