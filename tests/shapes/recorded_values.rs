// Recording borrows its values only for the moment, and moves no guard.
#![deny(warnings)]

use range_core::{nvtx_counter, nvtx_range, nvtx_record, nvtx_scope};

#[nvtx_range]
fn grow(mut items: Vec<u8>, __nvtx_range0: u8) -> Vec<u8> {
    nvtx_record!(before = items, __nvtx_range0);
    items.push(1);
    let note = move |n: usize| nvtx_record!(n);
    note(items.len());
    for item in &mut items {
        nvtx_scope!("item");
        nvtx_record!(item);
        *item += 1;
    }
    match items.first() {
        Some(first) => nvtx_record!(first),
        None => nvtx_counter!("empty", 1),
    }
    items
}

async fn sampled(depth: usize) {
    nvtx_counter!("depth", depth);
    std::future::ready(()).await;
    nvtx_counter!("depth", depth + 1)
}

fn is_send(_: impl Send) {}

fn main() {
    is_send(sampled(1));
    assert_eq!(grow(vec![1], 0), [2, 2]);
}
