//! One range of each kind, with every option that a tool can see.

use range_core::{Par, Policy, Seq, nvtx_mark, nvtx_range, nvtx_start};

#[nvtx_range(domain = "io", category = "read", color = "green", payload = rows)]
fn load(rows: u64) {
    parse("größe 日本");
}

#[nvtx_range("parse {text}", payload = -1.5)]
fn parse(text: &str) {}

#[nvtx_range(skip_if = Seq, generics)]
fn fill<P: Policy>() {}

#[nvtx_range("步骤", args(n), payload = -n)]
fn step(n: i8) {}

#[nvtx_range("capture", domain = "gpu", color = 0x76B900)]
fn capture() {
    for _ in 0..2 {
        load(3);
        fill::<Par>();
    }
    (0..1000).for_each(|_| fill::<Seq>());
}

fn main() {
    step(2);
    capture();
    let queued = nvtx_start!("queued ✓", domain = "io", category = "read");
    std::thread::spawn(|| drop(queued)).join().unwrap();
    nvtx_mark!("showcase::load", domain = "io");
}
