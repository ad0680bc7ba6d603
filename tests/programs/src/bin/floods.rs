//! Ranges worth keeping among ranges that flood. It prints what it saw of them, as `name=calls`.

use range_core::{nvtx_block, nvtx_range, nvtx_scope, set_throttle};
use std::hint::black_box;
use std::sync::Barrier;
use std::time::Duration;
use std::{env, thread};

/// Longer than any call takes, so that the machine's speed decides nothing.
const HOUR: Option<Duration> = Some(Duration::from_secs(3600));

struct Tensor;

#[nvtx_range(domain = "tensor")]
impl Tensor {
    #[nvtx_range(category = "meta")]
    fn shape(&self) {}

    #[nvtx_range(category = "fwd")]
    fn matmul(&self, rows: u8) {
        self.shape();
        #[nvtx_range("rows {rows}")]
        cast::<f32>();
        cast::<u8>();
    }
}

#[nvtx_range(generics)]
fn cast<T>() {
    black_box(size_of::<T>());
}

#[nvtx_range("tiny")]
fn tiny() {}

/// A million empty ranges, inside a hundred slow ones.
fn flood() {
    for _ in 0..100 {
        nvtx_scope!("slow");
        thread::sleep(Duration::from_micros(50));
        (0..10_000).for_each(|_| tiny());
    }
}

/// Runs `inside` under `depth` open ranges of one site.
#[nvtx_range("nested")]
fn nested(depth: usize, inside: &dyn Fn()) {
    if depth > 1 { nested(depth - 1, inside) } else { inside() }
}

/// A site is muted while this thread has ranges of it open: by another thread, and then by itself.
fn muted_while_open() {
    let calls = || (0..2000).for_each(|_| nested(1, &|| ()));
    set_throttle(HOUR);
    nested(10, &|| thread::scope(|scope| _ = scope.spawn(calls)));
    set_throttle(HOUR);
    nested(10, &calls);
}

fn run(case: &str) {
    match case {
        "model" => Tensor.matmul(2),
        "flood" => flood(),
        "open" => muted_while_open(),
        "tiny" => (0..3000).for_each(|_| tiny()),
        "kinds" => (0..3000).for_each(|_| {
            (range_core::nvtx_mark!("mark"), drop(range_core::nvtx_start!("started"))).1
        }),
        "casts" => (0..3000).for_each(|n| if n < 2500 { cast::<u8>() } else { cast::<f32>() }),
        "threads" => thread::scope(|scope| {
            let start = &*Box::leak(Box::new(Barrier::new(4)));
            (0..4).for_each(|_| _ = scope.spawn(|| nvtx_block!("job", { (start.wait(), tiny()) })));
        }),
        "hour" => set_throttle(HOUR),
        "nanosecond" => set_throttle(Some(Duration::from_nanos(1))),
        "off" => set_throttle(None),
        other => panic!("no case {other}"),
    }
}

#[cfg(feature = "trace")]
fn main() {
    for case in env::args().skip(1) {
        if case == "summary" {
            let recording = range_trace::record("/dev/null").unwrap();
            run("tiny");
            println!("{}", recording.finish().unwrap());
            continue;
        }
        let seen = range_trace::capture_all(|| run(&case));
        assert!(seen.ranges().iter().all(|range| range.is_closed));
        if case == "threads" {
            print!("{seen}");
        }
        let mut calls = std::collections::BTreeMap::<_, u32>::new();
        seen.names()
            .into_iter()
            .for_each(|name| *calls.entry(name.replace("floods::", "")).or_default() += 1);
        calls.iter().for_each(|(name, calls)| print!("{name}={calls};"));
        println!();
    }
}

#[cfg(not(feature = "trace"))]
fn main() {
    env::args().skip(1).for_each(|case| run(&case));
}
