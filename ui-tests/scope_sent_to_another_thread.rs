macro_rules! wait {
    () => {
        std::future::pending::<()>().await
    };
}

fn spawn(_: impl Send) {}

fn f() {
    let holds_the_guard = async {
        range_core::nvtx_scope!();
        wait!();
    };
    spawn(holds_the_guard);
}

fn main() {}
