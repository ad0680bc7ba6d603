//! Uses the CPU and the allocator in ways that a report has to tell apart.
//!
//! It spins by each thread's CPU clock, so what it uses doesn't depend on how busy the machine is.

use range_core::{nvtx_block, nvtx_range, nvtx_scope};
use std::alloc::System;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{mem, ptr, thread};

#[global_allocator]
static ALLOCATOR: range_trace::Counting<System> = range_trace::Counting::new(System);

fn cpu_time(clock: libc::clockid_t) -> Duration {
    // SAFETY: all zeros is a valid time, and the pointer is valid.
    let time = unsafe {
        let mut time: libc::timespec = mem::zeroed();
        libc::clock_gettime(clock, &mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[inline(always)]
fn churn(mut state: u64) -> u64 {
    for _ in 0..200_000 {
        state = state.wrapping_mul(state) ^ 5; // the hot line
    }
    state
}

#[inline(always)]
fn spin_with(millis: u64, mut work: impl FnMut()) {
    let end = cpu_time(libc::CLOCK_THREAD_CPUTIME_ID) + Duration::from_millis(millis);
    while cpu_time(libc::CLOCK_THREAD_CPUTIME_ID) < end {
        work();
    }
}

fn spin(millis: u64) {
    spin_with(millis, || _ = black_box(churn(black_box(3))));
}

#[nvtx_range("tiny")]
fn tiny(size: usize) {
    black_box(Vec::<u8>::with_capacity(size));
}

/// Is pending for its first `polls` polls, each of which allocates ten bytes.
async fn pend(mut polls: u32) {
    let poll = |_: &mut Context<'_>| {
        black_box(Vec::<u8>::with_capacity(10));
        if polls.checked_sub(1).map(|left| polls = left).is_some() {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    };
    std::future::poll_fn(poll).await;
}

#[nvtx_range("loser", per_poll)]
async fn loser() {
    pend(u32::MAX).await;
}

#[nvtx_range("winner", per_poll)]
async fn winner() {
    pend(2).await;
}

fn select() {
    let context = &mut Context::from_waker(Waker::noop());
    let (mut loser, mut winner) = (Box::pin(loser()), Box::pin(winner()));
    _ = loser.as_mut().poll(context);
    thread::sleep(Duration::from_millis(5));
    while winner.as_mut().poll(context).is_pending() {
        _ = loser.as_mut().poll(context);
    }
}

static OWN_SIGNALS: AtomicU32 = AtomicU32::new(0);

fn handle(signal: libc::c_int) {
    extern "C" fn count(_: libc::c_int) {
        OWN_SIGNALS.fetch_add(1, Relaxed);
    }
    // SAFETY: the handler only adds to an atomic.
    unsafe { libc::signal(signal, count as extern "C" fn(_) as libc::sighandler_t) };
}

/// Spins with less of its stack left than a signal's frame takes.
extern "C" fn on_small_stack(_: *mut libc::c_void) -> *mut libc::c_void {
    #[inline(never)]
    fn descend(bottom: usize) {
        let here = black_box([0_u8; 64]);
        if here.as_ptr().addr() - bottom > 700 {
            descend(bottom)
        } else {
            spin(100)
        }
        black_box(&here);
    }

    nvtx_scope!("cramped");
    // SAFETY: the pointers are valid, and the attributes are filled in before they are read.
    let bottom = unsafe {
        let (mut attributes, mut bottom, mut size) = (mem::zeroed(), ptr::null_mut(), 0);
        libc::pthread_getattr_np(libc::pthread_self(), &mut attributes);
        libc::pthread_attr_getstack(&attributes, &mut bottom, &mut size);
        bottom.addr()
    };
    descend(bottom);
    ptr::null_mut()
}

/// Runs on a thread that has no signal stack from `std`, and that never allocates.
fn on_foreign_thread(run: extern "C" fn(*mut libc::c_void) -> *mut libc::c_void) {
    // SAFETY: the pointers are valid, and the thread is joined once.
    unsafe {
        let (mut attributes, mut thread) = (mem::zeroed(), mem::zeroed());
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, 128 * 1024);
        assert_eq!(libc::pthread_create(&mut thread, &attributes, run, ptr::null_mut()), 0);
        libc::pthread_join(thread, ptr::null_mut());
    }
}

fn main() {
    match &*std::env::args().nth(1).unwrap() {
        "work" => {
            nvtx_scope!("all");
            nvtx_block!("compute", fields(kind = "sums"), { spin(400) });
            nvtx_block!("sleep", { thread::sleep(Duration::from_millis(200)) });
            let (zero, mut buffer) = (std::fs::File::open("/dev/zero").unwrap(), [0; 1 << 16]);
            let read =
                || (0..200).for_each(|_| _ = std::io::Read::read(&mut &zero, &mut buffer).unwrap());
            nvtx_block!("kernel", { spin_with(200, read) });
        }
        "threads" => {
            thread::scope(|scope| {
                (0..8).for_each(|_| _ = scope.spawn(|| nvtx_block!("long", { spin(150) })))
            });
        }
        "no-range" => {
            extern "C" fn run(_: *mut libc::c_void) -> *mut libc::c_void {
                spin(500);
                ptr::null_mut()
            }
            nvtx_block!("waits", { on_foreign_thread(run) });
        }
        "blocks-signals" => {
            // SAFETY: a set may be all zeros, and the pointer is valid.
            unsafe {
                let mut all = mem::zeroed();
                libc::sigfillset(&mut all);
                libc::pthread_sigmask(libc::SIG_BLOCK, &all, ptr::null_mut());
            }
            thread::spawn(|| nvtx_block!("deaf", { spin(1000) })).join().unwrap();
        }
        "polls-unblocked" => {
            nvtx_block!("first", { spin(50) });
            // SAFETY: a set may be all zeros, and the pointers are valid.
            let interrupted = unsafe {
                let [mut all, none] = mem::zeroed();
                libc::sigfillset(&mut all);
                libc::pthread_sigmask(libc::SIG_BLOCK, &all, ptr::null_mut());
                let pause = libc::timespec { tv_sec: 0, tv_nsec: 1000 };
                let is_interrupted = |_: &u32| {
                    spin(20);
                    libc::ppoll(ptr::null_mut(), 0, &pause, &none) < 0
                };
                nvtx_block!("deaf", { (0..40).filter(is_interrupted).count() })
            };
            println!("{interrupted}");
        }
        "allocates" => {
            let calls = std::env::args().nth(2).map_or(200_000, |calls| calls.parse().unwrap());
            nvtx_scope!("outer");
            (0..calls).for_each(|_| tiny(black_box(3)));
            let mut grown = black_box(Vec::<u8>::with_capacity(100));
            grown.reserve_exact(1000);
            for step in 1..=2 {
                nvtx_scope!("step {step}", fields(step));
                (0..step).for_each(|_| _ = black_box(vec![0_u8; 50]));
            }
            nvtx_block!("none", {});
            nvtx_block!("select", { select() });
        }
        "sleeps" => {
            nvtx_scope!("naps");
            let is_interrupted = |_: &u32| {
                black_box(churn(black_box(3)));
                // SAFETY: no descriptors are given.
                unsafe { libc::poll(ptr::null_mut(), 0, 1) < 0 || libc::usleep(1) < 0 }
            };
            thread::scope(|scope| {
                scope.spawn(|| nvtx_block!("busy", { spin(500) }));
                println!("{}", (0..1000).filter(is_interrupted).count());
            });
        }
        "small-stack" => on_foreign_thread(on_small_stack),
        "own-sigprof" => {
            handle(libc::SIGPROF);
            nvtx_block!("quiet", { spin(100) });
            let strays = OWN_SIGNALS.load(Relaxed);
            let every = libc::timeval { tv_sec: 0, tv_usec: 10_000 };
            let setting = libc::itimerval { it_interval: every, it_value: every };
            // SAFETY: the pointer is valid.
            unsafe { libc::setitimer(libc::ITIMER_PROF, &setting, ptr::null_mut()) };
            nvtx_block!("profiled", { spin(200) });
            println!("{strays} {}", OWN_SIGNALS.load(Relaxed) > 0);
        }
        "own-sigurg" => {
            nvtx_block!("first", {});
            handle(libc::SIGURG);
            nvtx_block!("quiet", { spin(200) });
            println!("{}", OWN_SIGNALS.load(Relaxed));
        }
        "resets-signals" => {
            nvtx_scope!("reset");
            // SAFETY: the default action is always valid.
            (1..32).for_each(|signal| _ = unsafe { libc::signal(signal, libc::SIG_DFL) });
            spin(50);
        }
        // `exit` unmaps the signal stack that `std` has given the main thread.
        case @ ("worker-exits" | "worker-records") => {
            extern "C" fn linger() {
                thread::sleep(Duration::from_millis(200));
            }
            let records = case == "worker-records";
            thread::spawn(move || {
                let _stats = records.then(range_trace::stats);
                thread::sleep(Duration::from_millis(300));
                // SAFETY: the handler is a safe function.
                unsafe { libc::atexit(linger) };
                std::process::exit(0);
            });
            spin(60_000);
        }
        "stats" => {
            for _ in 0..2 {
                spin(100);
                let stats = range_trace::stats();
                nvtx_block!("compute", { spin(200) });
                let summary = stats.summary();
                let (row, spot) = (summary.get("compute").unwrap(), &summary.hot_spots()[0]);
                println!("{} {} {}", row.cpu_time.as_millis(), spot.name, row.has_allocations());
            }
        }
        other => panic!("{other}"),
    }
}
