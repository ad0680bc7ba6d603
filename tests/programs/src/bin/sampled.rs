//! Floods of ranges that are too short to time.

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

/// It takes too long to go without a frame, and has a slow child now and then.
#[nvtx_range("get")]
fn get(key: u64) {
    (0..500).for_each(|n| _ = black_box(n));
    if key % 10_000 == 9999 {
        nvtx_block!("load", { thread::sleep(Duration::from_millis(1)) });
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
        other => panic!("no case {other}"),
    }
}
