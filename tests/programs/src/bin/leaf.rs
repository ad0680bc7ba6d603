//! Calls one small function a number of times, for callgrind to count.

use range_core::{NvtxIterator, nvtx_ids, nvtx_range};
use std::hint::black_box;

nvtx_ids! {
    /// One item.
    static ITEM = "item";
}

macro_rules! leaves {
    ($($(#[$mark:meta])? $name:ident($n:ident);)*) => {$(
        $(#[$mark])?
        #[inline(never)]
        fn $name($n: u64) -> u64 {
            black_box($n).wrapping_mul(31) ^ 7
        }
    )*};
}

leaves! {
    plain(n);
    #[nvtx_range] constant(n);
    #[nvtx_range(payload = n)] payload(n);
    #[nvtx_range("leaf {n}")] formatted(n);
}

#[inline(never)]
fn consume(items: impl Iterator<Item = u64>) {
    items.for_each(|n| _ = black_box(plain(n)));
}

fn main() {
    let args: Vec<_> = std::env::args().collect();
    let calls = 0..args[2].parse().unwrap();
    let leaf = match &*args[1] {
        "iterator" => return consume(calls),
        "adapter" => return consume(calls.in_nvtx_range(&ITEM)),
        "plain" => plain,
        "constant" => constant,
        "payload" => payload,
        "formatted" => formatted,
        other => panic!("no leaf {other}"),
    };
    calls.for_each(|n| _ = black_box(leaf)(n));
}
