//! `profilers RECORDER` prints what a burst of ranges costs with one of range-trace's recorders, as
//! ratios to Tracy, to hotpath and to two clock reads. Their bursts alternate, in this one process.
//!
//! It is apart from `subjects` because Tracy starts its threads as a program loads.

#[path = "../median.rs"]
mod median;

use median::median;
use std::any::Any;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, thread};

const CALLS: u64 = 100_000;
const ROUNDS: usize = 41;

#[inline(always)]
fn leaf(n: u64) -> u64 {
    black_box(n).wrapping_mul(31) ^ 7
}

#[inline(never)]
fn plain(n: u64) -> u64 {
    leaf(n)
}

#[inline(never)]
#[range_core::nvtx_range]
fn ours(n: u64) -> u64 {
    leaf(n)
}

#[inline(never)]
fn tracy(n: u64) -> u64 {
    let _span = tracy_client::span!();
    leaf(n)
}

#[inline(never)]
#[hotpath::measure]
fn hotpath(n: u64) -> u64 {
    leaf(n)
}

#[inline(never)]
fn two_clock_reads(n: u64) -> u64 {
    black_box((Instant::now(), Instant::now()));
    leaf(n)
}

fn burst(subject: fn(u64) -> u64) -> Duration {
    // Each recorder gets the time to finish with the last burst, and the processor to wake up.
    thread::sleep(Duration::from_millis(100));
    (0..CALLS / 4).for_each(|n| _ = black_box(two_clock_reads as fn(u64) -> u64)(n));
    let start = Instant::now();
    (0..CALLS).for_each(|n| _ = black_box(subject)(n));
    start.elapsed()
}

fn main() {
    let _peers = (tracy_client::Client::start(), hotpath::HotpathGuardBuilder::new("main").build());
    let _ours: Box<dyn Any> = match &*env::args().nth(1).unwrap() {
        "stats" => Box::new(range_trace::stats()),
        path => Box::new(range_trace::record(path).unwrap()),
    };
    let rounds = [(); ROUNDS].map(|()| {
        let [plain, ours, peers @ ..] = [plain, ours, tracy, hotpath, two_clock_reads].map(burst);
        peers.map(|peer| (ours - plain).div_duration_f64(peer - plain))
    });
    let [tracy, hotpath, clock] = [0, 1, 2].map(|peer| median(rounds.map(|round| round[peer])));
    println!("| {tracy:.2} | {hotpath:.2} | {clock:.2} |");
}
