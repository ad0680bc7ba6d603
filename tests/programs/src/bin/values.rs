//! Ranges that carry values. The argument picks the case.

use range_core::{nvtx_block, nvtx_counter, nvtx_mark, nvtx_range, nvtx_record, nvtx_start};
use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;

#[nvtx_range("layer", domain = "model", fields(
    index, offset = -1, scale = 0.5, cached = index > 0, dtype = "größe", shape, strides = [-1, 1],
    none = [0_u8; 0], path = ?Some("a"),
))]
fn layer(index: usize, shape: &[usize]) {}

#[nvtx_range("query")]
fn query() {
    nvtx_record!(rows = 1, status = "new");
    nvtx_block!("with payload", payload = 7, { nvtx_record!(hit = true) });
    nvtx_record!(status = "ok");
}

#[nvtx_range("fetch {page}")]
async fn fetch(page: u8) {
    nvtx_record!(bytes = 512);
}

fn showcase() {
    range_core::name_thread(format_args!("the main thread of rank {}", 0));
    range_core::nvtx::name_cuda_device(1, "second");
    range_core::nvtx::name_cuda_stream(std::ptr::null_mut(), "default");
    // No stream is at this address, so the tool must not get it.
    range_core::nvtx::name_cuda_stream(std::ptr::without_provenance_mut(64), "wild");
    (0..2).for_each(|index| layer(index, &[2, 3 + index]));
    query();
    assert!(pin!(fetch(2)).poll(&mut Context::from_waker(Waker::noop())).is_ready());
    let request = nvtx_start!("request", payload = 1, fields(user = "a"));
    thread::spawn(move || nvtx_record!(request; code = 200)).join().unwrap();
    for depth in [3_usize, 4] {
        nvtx_counter!("queue depth", depth, domain = "server");
    }
    nvtx_counter!("loss", 0.25);
    for n in [1, 2, u128::MAX, 3] {
        nvtx_mark!("wide", fields(n));
    }
}

macro_rules! most {
    ($title:ident, $value:ident: $($name:ident)*) => {
        nvtx_block!(name = $title, payload = 1, fields($($name = $value),*), {});
        nvtx_block!("popped", { nvtx_record!($($name = $value),*); nvtx_record!(more = $value) });
        nvtx_mark!("marked", fields($($name = $value),*));
    };
}

/// The most fields, each as large as it can be.
fn huge() {
    let name = "n".repeat(100_000);
    macro_rules! each {
        ($($value:expr),*) => {$({
            let value = $value;
            most!(name, value: a b c d e f g h i j k l m n o p q r s t u v w x y z aa ab ac ad ae af);
        })*};
    }
    each!("é".repeat(50_000), vec![u64::MAX; 1_000_000], vec![i64::MIN; 200]);
}

fn excluded() {
    let mut evaluated = 0;
    for _ in 0..3 {
        nvtx_mark!("left out", domain = "model", fields(n = (evaluated += 1, 0).1));
        nvtx_counter!("left out", (evaluated += 1, 0).1, domain = "model");
    }
    nvtx_mark!("evaluated {evaluated}");
}

/// Threads are named before any tool is there, and one of them has ended by then.
fn late() {
    range_core::name_thread("first name");
    range_core::name_thread("main");
    thread::spawn(|| range_core::name_thread("ended")).join().unwrap();
    // SAFETY: no other thread is running.
    unsafe { std::env::set_var("NVTX_INJECTION64_PATH", std::env::var_os("LATE_TOOL").unwrap()) };
    range_core::nvtx::attach();
}

fn main() {
    match &*std::env::args().nth(1).unwrap() {
        "showcase" => showcase(),
        "huge" => huge(),
        "excluded" => excluded(),
        "late" => late(),
        other => panic!("no case {other}"),
    }
}
