//! One of each thing that ROCTx can be told. With an argument, it attaches first.

use range_core::{nvtx_counter, nvtx_mark, nvtx_record, nvtx_scope, nvtx_start};

fn main() {
    if std::env::args().nth(1).is_some() {
        range_core::roctx::attach();
    }
    range_core::name_thread("loader");
    let (file, rows) = ("a.csv", 3);
    let request = nvtx_start!("request", domain = "net");
    {
        nvtx_scope!("load {file}", args(rows), fields(shape = [2, 3]), payload = 4);
        nvtx_scope!("parse");
        nvtx_record!(request; status = "ok");
    }
    std::thread::spawn(|| drop(request)).join().unwrap();
    nvtx_mark!("done");
    nvtx_counter!("queue", 0.5);
    println!("{}", range_core::is_listening());
}
