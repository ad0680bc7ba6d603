async fn task() {
    range_core::nvtx_scope!();
    async {}.await;
}

fn f() -> impl Send {
    task()
}

fn main() {}
