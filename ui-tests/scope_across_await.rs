macro_rules! step {
    () => {
        range_core::nvtx_scope!();
    };
}

async fn task() {
    step!();
    async {}.await;
}

fn f() -> impl Send {
    task()
}

fn main() {}
