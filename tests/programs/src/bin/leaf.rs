//! Calls one small function a number of times, for callgrind to count.

use range_core::{NvtxIterator, nvtx_ids, nvtx_range};
#[cfg(feature = "trace")]
use range_trace as _;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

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
    #[nvtx_range(fields(n, half = n / 2))] fields(n);
}

#[cfg(feature = "spans")]
leaves! {
    #[tracing::instrument(skip_all)] span(n);
}

#[inline(never)]
fn counter(n: u64) -> u64 {
    range_core::nvtx_counter!("n", n);
    black_box(n).wrapping_mul(31) ^ 7
}

macro_rules! futures {
    ($($(#[$mark:meta])? $name:ident;)*) => {$(
        #[inline(never)]
        fn $name(n: u64) -> u64 {
            $(#[$mark])?
            async fn future(n: u64) -> u64 {
                black_box(n).wrapping_mul(31) ^ 7
            }
            match black_box(pin!(future(n))).poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(value) => value,
                Poll::Pending => unreachable!(),
            }
        }
    )*};
}

futures! {
    plain_future;
    #[nvtx_range] future;
}

#[nvtx_range(generics)]
fn generic<const A: u8, const B: u8, const C: u8>(n: u64) -> u64 {
    n
}

/// Calls 1,000 instantiations once each, and gives the one at `index`.
fn instantiation(index: usize) -> fn(u64) -> u64 {
    macro_rules! all {
        ($a:tt $b:tt $c:tt) => { [generic::<$a, $b, $c> as fn(u64) -> u64] };
        ($($n:tt)*) => { [all!($($n)* 0), all!($($n)* 1), all!($($n)* 2), all!($($n)* 3), all!($($n)* 4),
            all!($($n)* 5), all!($($n)* 6), all!($($n)* 7), all!($($n)* 8), all!($($n)* 9)].concat() };
    }
    let all = all!();
    all.iter().for_each(|call| _ = call(0));
    all[index]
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
        "fields" => fields,
        "counter" => counter,
        "plain_future" => plain_future,
        "future" => future,
        #[cfg(feature = "spans")]
        "span" => {
            use tracing_subscriber::prelude::*;
            tracing_subscriber::registry().with(tracing_ranges::layer()).init();
            span
        }
        "first" => instantiation(0),
        "thousandth" => instantiation(999),
        other => panic!("no leaf {other}"),
    };
    calls.for_each(|n| _ = black_box(leaf)(n));
}
