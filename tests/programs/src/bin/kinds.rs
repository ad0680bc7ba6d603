//! Programs whose time a sampling profiler could misplace. Each prints how many nanoseconds its own clock
//! gave to the row `truth`.

use range_core::{nvtx_block, nvtx_range};
use range_trace as _;
use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

fn spin(micros: u64) -> Duration {
    let start = Instant::now();
    while start.elapsed().as_micros() < micros.into() {}
    start.elapsed()
}

fn sleep(micros: u64) -> Duration {
    let start = Instant::now();
    thread::sleep(Duration::from_micros(micros));
    start.elapsed()
}

/// A call that does nothing, or else `slow`.
#[nvtx_range("truth")]
fn op(is_slow: bool, slow: fn() -> Duration) -> Duration {
    if black_box(is_slow) { slow() } else { Duration::ZERO }
}

/// A thousand of the calls are slow.
fn among_quick_calls(is_slow: impl Fn(u64) -> bool, slow: fn() -> Duration) -> Duration {
    nvtx_block!("loop", { (0..1_000_000).map(|call| op(is_slow(call), slow)).sum() })
}

#[nvtx_range("truth")]
fn descend(depth: u32) -> Duration {
    if depth == 0 { spin(2) } else { descend(depth - 1) + descend(depth - 1) }
}

/// Two ranges in turn, of which the first has about three quarters of the time.
fn busy(rounds: u32) -> Duration {
    let round = |_| (nvtx_block!("truth", { spin(3) }), nvtx_block!("other", { spin(1) })).0;
    (0..rounds).map(round).sum()
}

fn main() {
    let truth = match &*std::env::args().nth(1).unwrap() {
        "rare" => {
            let is_slow = |call: u64| {
                (call.wrapping_mul(call).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32)
                    .is_multiple_of(1000)
            };
            among_quick_calls(is_slow, || spin(1000))
        }
        "periodic" => among_quick_calls(|call| call % 1000 == 999, || spin(1000)),
        "blocked" => among_quick_calls(|call| call % 1000 == 999, || sleep(1000)),
        "one caller" => {
            let round = |_| {
                nvtx_block!("quick", { (0..1000).for_each(|_| _ = op(false, || spin(0))) });
                nvtx_block!("slow", { op(true, || spin(1000)) })
            };
            (0..1000).map(round).sum()
        }
        "long call" => {
            let work =
                || (0..300).map(|_| (nvtx_block!("child", { spin(2000) }), spin(2000)).1).sum();
            nvtx_block!("loop", { (0..100_000).map(|call| op(call == 99_999, work)).sum() })
        }
        "recursion" => {
            let start = Instant::now();
            descend(19);
            start.elapsed()
        }
        "threads" => {
            let threads = Vec::from_iter((0..64).map(|_| thread::spawn(|| busy(30_000))));
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        }
        other => panic!("no case {other}"),
    };
    println!("{}", truth.as_nanos());
}
