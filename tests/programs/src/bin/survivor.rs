//! Places and ends that a recording has to survive. The environment asks for the recording.

use range_core::{nvtx_block, nvtx_mark};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{env, process, thread};

/// An allocator that has one lock, and may run marked code under it.
struct Locked(Mutex<()>);

#[global_allocator]
static ALLOCATOR: Locked = Locked(Mutex::new(()));

static RANGES_UNDER_LOCK: AtomicU64 = AtomicU64::new(0);
static IS_SLOW_FOR_OTHERS: AtomicBool = AtomicBool::new(false);
thread_local!(static IS_MAIN: Cell<bool> = const { Cell::new(false) });

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Locked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let _lock = self.0.lock();
        if layout.size() == 12_345 {
            (0..RANGES_UNDER_LOCK.load(Relaxed)).for_each(|n| nvtx_block!("locked", fields(n), {}));
        }
        if IS_SLOW_FOR_OTHERS.load(Relaxed) && !IS_MAIN.get() {
            thread::sleep(Duration::from_millis(1));
        }
        // SAFETY: as the caller promised.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promised.
        unsafe { System.dealloc(block, layout) }
    }
}

fn kill_self(signal: i32) {
    // SAFETY: these take no pointers.
    unsafe { libc::kill(libc::getpid(), signal) };
}

/// Puts in a handler that calls the one it replaced, as tokio's does.
fn chained_handler(signal: i32) {
    static REPLACED: AtomicUsize = AtomicUsize::new(0);
    static HAS_RUN: AtomicBool = AtomicBool::new(false);

    extern "C" fn handler(signal: i32) {
        // SAFETY: `chained_handler` has checked that it is a handler.
        let replaced =
            unsafe { std::mem::transmute::<usize, extern "C" fn(i32)>(REPLACED.load(Relaxed)) };
        replaced(signal);
        HAS_RUN.store(true, Relaxed);
    }

    // SAFETY: the handler only calls another, and stores a flag.
    REPLACED.store(unsafe { libc::signal(signal, handler as *const () as usize) }, Relaxed);
    assert!(REPLACED.load(Relaxed) > libc::SIG_IGN);
    kill_self(signal);
    while !HAS_RUN.load(Relaxed) {
        thread::yield_now();
    }
    nvtx_block!("after the signal", {});
}

/// Prints how many times a handler ran a range, while the thread was recording and allocating.
fn ranges_in_handler() {
    static HANDLED: AtomicU64 = AtomicU64::new(0);

    extern "C" fn handler(_: i32) {
        nvtx_block!("handler", { HANDLED.fetch_add(1, Relaxed) });
    }

    // SAFETY: the handler runs only marked code, and the thread outlives the signals.
    let main = unsafe {
        libc::signal(libc::SIGUSR1, handler as *const () as usize);
        libc::pthread_self()
    };
    // A range is refused, and not counted as lost, while a site has its first call.
    let work = || nvtx_block!("work", { drop(std::hint::black_box(vec![0_u8; 5000])) });
    work();
    // SAFETY: as above.
    unsafe { libc::raise(libc::SIGUSR1) };
    let sender = thread::spawn(move || {
        while HANDLED.load(Relaxed) < 2000 {
            // SAFETY: as above.
            unsafe { libc::pthread_kill(main, libc::SIGUSR1) };
            thread::sleep(Duration::from_micros(20));
        }
    });
    while !sender.is_finished() {
        work();
    }
    sender.join().unwrap();
    println!("{}", HANDLED.load(Relaxed));
}

/// Two workers leave at once by `_exit`, as those of Python's `multiprocessing` do. A third has no range.
fn forked_workers() {
    nvtx_block!("parent", {});
    for worker in 0..3 {
        // SAFETY: the child runs only ranges, and the status may be null.
        unsafe {
            if libc::fork() == 0 {
                if worker < 2 {
                    nvtx_block!("worker {worker}", { nvtx_mark!("step") });
                    // A busy machine may hold the writer up for longer than a worker waits by itself.
                    thread::sleep(Duration::from_millis(200));
                }
                libc::_exit(0);
            }
            libc::wait(std::ptr::null_mut());
        }
    }
}

/// Forks at moments when another thread, which can only be the recorder's, is inside the allocator.
/// Prints how many of ten children found the allocator's lock held.
fn forks_during_allocations() {
    IS_MAIN.set(true);
    IS_SLOW_FOR_OTHERS.store(true, Relaxed);
    let is_locked = || ALLOCATOR.0.try_lock().is_err();
    let finds_lock_held = |_: &u32| {
        nvtx_mark!("work for the recorder");
        while !is_locked() {
            thread::sleep(Duration::from_micros(100));
        }
        let mut status = 0;
        // SAFETY: the child only tries a lock, and the pointer is valid.
        unsafe {
            if libc::fork() == 0 {
                libc::_exit(is_locked().into());
            }
            libc::wait(&mut status);
        }
        status != 0
    };
    println!("{}", (0..10).filter(finds_lock_held).count());
    IS_SLOW_FOR_OTHERS.store(false, Relaxed);
}

/// Closes its descriptors from `first` on, as a daemon does, and gives their numbers to files of its own.
fn daemon(first: i32) {
    nvtx_block!("before", {});
    // SAFETY: the program uses none of these again.
    (first..1000).for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
    let files = Vec::from_iter(
        (first..1000).map(|_| File::options().append(true).create(true).open("data").unwrap()),
    );
    env::set_current_dir("/").unwrap();
    nvtx_block!("after", { thread::sleep(Duration::from_millis(120)) });
    if let Some(recording) = RECORDING.lock().unwrap().take() {
        recording.finish().unwrap();
    }
    files.iter().for_each(|mut file| file.write_all(b".").unwrap());
    std::mem::forget(files);
}

static RECORDING: Mutex<Option<range_trace::Recording>> = Mutex::new(None);

fn main() {
    use range_trace as _;

    let arguments = Vec::from_iter(env::args().skip(1));
    let number = || arguments[1].parse().unwrap();
    match &*arguments[0] {
        "run" => nvtx_block!("run", {}),
        "signal" => nvtx_block!("serve", {
            kill_self(number());
            thread::sleep(Duration::from_secs(1));
        }),
        "abort" => nvtx_block!("serve", { process::abort() }),
        "chained" => chained_handler(number()),
        "handler" => ranges_in_handler(),
        "allocator" => {
            RANGES_UNDER_LOCK.store(number() as u64, Relaxed);
            drop(std::hint::black_box(Vec::<u8>::with_capacity(12_345)));
        }
        "daemon" | "exec" | "after exec" => {
            *RECORDING.lock().unwrap() =
                arguments.get(2).map(|path| range_trace::record(path).unwrap());
            match &*arguments[0] {
                "daemon" => daemon(number()),
                "exec" => {
                    nvtx_block!("before", {});
                    thread::sleep(Duration::from_millis(500));
                    let mut again = Command::new(env::current_exe().unwrap());
                    panic!("{}", again.arg("after exec").args(&arguments[1..]).exec());
                }
                _ => nvtx_block!("after", {}),
            }
        }
        "forks" => forks_during_allocations(),
        "workers" => forked_workers(),
        "closed stdout" => {
            // SAFETY: nothing else owns stdout.
            unsafe { libc::close(1) };
            let recording = range_trace::record(&arguments[1]).unwrap();
            nvtx_block!("run", { println!("progress") });
            recording.finish().unwrap();
        }
        "marks" => (0..number()).for_each(|_| nvtx_mark!("tick")),
        "flooding threads" => {
            let stats = range_trace::stats();
            for _ in 0..64 {
                thread::spawn(|| {
                    loop {
                        nvtx_block!("tiny", {});
                    }
                });
            }
            let calls = |_| stats.summary().get("tiny").map_or(0, |row| row.calls);
            assert!(Vec::from_iter((0..5).map(calls)).is_sorted());
        }
        other => panic!("no case {other}"),
    }
}
