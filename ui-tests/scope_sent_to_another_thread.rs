fn spawn(_: impl Send) {}

fn f() {
    let holds_the_guard = async {
        range_core::nvtx_scope!();
        std::future::pending::<()>().await;
    };
    spawn(holds_the_guard);
}

fn main() {}
