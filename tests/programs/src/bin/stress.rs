//! Hard cases for any backend. With a path as its second argument, it also records there.

use range_core::{nvtx_mark, nvtx_range, set_filter};
use std::alloc::{GlobalAlloc, Layout, System};
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Barrier, mpsc};
use std::task::{Context, Waker};
use std::{env, fs, thread};

static MARK_ALLOCATOR: AtomicBool = AtomicBool::new(false);

struct Marked;

#[global_allocator]
static ALLOCATOR: Marked = Marked;

// SAFETY: it passes every call on.
#[nvtx_range(when = MARK_ALLOCATOR.load(Relaxed), args(layout))]
unsafe impl GlobalAlloc for Marked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promised.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promised.
        unsafe { System.dealloc(block, layout) }
    }
}

#[nvtx_range("leaf", domain = "d", category = "c")]
fn leaf() {}

#[nvtx_range("nested")]
fn nested(depth: usize) {
    if depth > 1 {
        nested(depth - 1);
    }
}

#[nvtx_range("request", per_poll, fields(id))]
async fn request(id: usize) {
    let query = #[nvtx_range("query", per_poll)]
    async {
        drop(range_core::nvtx_start!("read"))
    };
    query.await;
}

fn on_threads(count: usize, work: impl Fn() + Sync) {
    let start = Barrier::new(count);
    thread::scope(|scope| {
        let threads = (0..count).map(|_| {
            thread::Builder::new()
                .stack_size(1 << 18)
                .spawn_scoped(scope, || (start.wait(), work()))
        });
        for thread in Vec::from_iter(threads) {
            thread.unwrap().join().unwrap();
        }
    });
}

fn in_destructors() {
    struct Late;
    impl Drop for Late {
        fn drop(&mut self) {
            leaf();
        }
    }
    thread_local! {
        static FIRST: Late = const { Late };
        static LAST: Late = const { Late };
    }
    on_threads(2, || (FIRST.with(|_| ()), leaf(), LAST.with(|_| ())).1);
}

/// Forks while another thread keeps taking the lock. Each child runs a site for the first time.
fn forks() {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                set_filter("stress").unwrap();
                thread::yield_now();
            }
        });
        for _ in 0..200 {
            leaf();
            // SAFETY: the child runs only the range path, and exits without unwinding.
            let status = unsafe {
                let (child, mut status) = (libc::fork(), -1);
                if child == 0 {
                    nvtx_mark!("in child");
                    leaf();
                    libc::_exit(0);
                }
                libc::waitpid(child, &mut status, 0);
                status
            };
            assert_eq!(status, 0);
        }
        done.store(true, Relaxed);
    });
}

fn main() {
    let case = env::args().nth(1).unwrap();
    let size = env::var("SIZE").map_or(0, |size| size.parse().unwrap());
    let path = env::args().nth(2);
    let recording = path.map(|path| range_trace::record(path).unwrap());
    let (keep_idle, idle) = mpsc::channel::<()>();
    match &*case {
        "race" => on_threads(64, leaf),
        "nested" => nested(size),
        "names" => (0..size).for_each(|n| range_core::nvtx_block!("name {n}", {})),
        "requests" => (0..size)
            .for_each(|id| _ = pin!(request(id)).poll(&mut Context::from_waker(Waker::noop()))),
        "destructors" => in_destructors(),
        "forks" => forks(),
        "allocator" => {
            MARK_ALLOCATOR.store(true, Relaxed);
            on_threads(4, || drop(Vec::from_iter((0..1000).map(|n| n.to_string()))));
        }
        // Three threads exit, and one is idle but alive at the finish.
        "flood" => {
            let flood = move || (0..size).for_each(|_| leaf());
            let (say_done, done) = mpsc::channel();
            thread::spawn(move || (flood(), say_done.send(()), idle.recv()));
            on_threads(3, flood);
            done.recv().unwrap();
        }
        other => panic!("no case {other}"),
    }
    if let Some(recording) = recording {
        println!("{}", recording.finish().unwrap());
    }
    drop(keep_idle);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
}
