//! Floods of ranges that are too short to time.

use range_core::backend::{Call, Kind, Metadata, Site};
use range_core::{nvtx_block, nvtx_range};
use range_trace as _;
use std::hint::black_box;
use std::thread;
use std::time::Duration;

#[nvtx_range("len")]
fn len(xs: &[u8]) -> usize {
    xs.len()
}

#[nvtx_range("op")]
fn op(millis: u64) {
    if millis > 0 {
        thread::sleep(Duration::from_millis(millis));
    }
}

fn quick_ops() {
    (0..1_000_000).for_each(|_| op(black_box(0)));
}

/// It has a slow child now and then.
#[nvtx_range("get")]
fn get(key: u64) {
    (0..500).for_each(|n| _ = black_box(n));
    if key % 10_000 == 9999 {
        nvtx_block!("load", { thread::sleep(Duration::from_millis(1)) });
    }
}

#[nvtx_range("ping")]
fn ping(depth: u32) {
    if depth > 0 {
        nvtx_block!("pong", { ping(depth - 1) });
    }
}

fn main() {
    match &*std::env::args().nth(1).unwrap() {
        "flood" => {
            let scan = || {
                nvtx_block!("scan", { (0..1_000_000).map(|_| len(black_box(&[1]))).sum::<usize>() })
            };
            // One thread ends before the recording does, and one is idle at its end.
            thread::spawn(scan).join().unwrap();
            let (done, is_done) = std::sync::mpsc::channel();
            thread::spawn(move || (done.send(scan()), thread::park()));
            is_done.recv().unwrap();
            scan();
            (0..300_000).for_each(|_| nvtx_block!("bytes", payload = 7, {}));
            nvtx_block!("solve", { thread::sleep(Duration::from_millis(20)) });
        }
        "few" => (0..20_000).for_each(|_| _ = len(&[])),
        "turns slow" => {
            quick_ops();
            (0..200).for_each(|_| op(5));
        }
        "one slow" => {
            quick_ops();
            op(1000);
            quick_ops();
        }
        "rare child" => (0..200_000).for_each(get),
        "nested" => nvtx_block!("main", {
            let mid = || nvtx_block!("mid", { len(black_box(&[1])) });
            let outer = || nvtx_block!("outer", { (0..3).map(|_| mid()).sum::<usize>() });
            (0..200_000).for_each(|_| _ = black_box(outer()));
        }),
        "named" => {
            for (layer, calls) in [(0, 100_000), (1, 7), (0, 20_000), (2, 300_000)] {
                nvtx_block!("layer {layer}", { (0..calls).for_each(|_| _ = len(&[])) });
            }
        }
        "guards swapped" => {
            let sites = ["x", "y"].map(|name| Site::new(Metadata::new(name, Kind::PushPop)));
            for call in 0..100_000 {
                range_core::nvtx_scope!("caller");
                if call == 50_000 {
                    drop(sites.each_ref().map(|site| site.begin(Call::new())));
                    len(&[]);
                }
            }
        }
        "deep" => (0..2000).for_each(|_| ping(black_box(200))),
        "out of order" => {
            quick_ops();
            let sites =
                ["first", "second"].map(|name| Site::new(Metadata::new(name, Kind::PushPop)));
            let [first, second] = sites.each_ref().map(|site| site.begin(Call::new()));
            drop(first);
            thread::sleep(Duration::from_millis(50));
            drop(second);
            quick_ops();
        }
        other => panic!("no case {other}"),
    }
}
