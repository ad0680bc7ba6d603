//! Programs that a recording must not disturb, and must not lose. They record to the second argument.

use range_core::{nvtx_block, nvtx_mark};
use range_trace::{Recording, record};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Barrier, OnceLock};
use std::time::Duration;
use std::{env, mem, process, ptr, thread};

/// Blocks a signal after the recording has begun, and then waits for it.
fn sigwait() {
    // SAFETY: a set of signals may be all zeros, and the calls get valid pointers.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigaddset(&mut signals, libc::SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
        libc::kill(libc::getpid(), libc::SIGTERM);
        thread::sleep(Duration::from_millis(50));
        libc::sigwait(&signals, &mut 0);
    }
}

/// A thread's first range is in the last destructor that a C library can have.
fn last_destructor() {
    static KEY: AtomicU32 = AtomicU32::new(0);
    fn set(round: usize) {
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(KEY.load(Relaxed), ptr::without_provenance(round)) };
    }
    extern "C" fn destroy(round: *mut libc::c_void) {
        if round.addr() < 3 { set(round.addr() + 1) } else { nvtx_mark!("last") }
    }
    std::panic::set_hook(Box::new(|_| process::abort()));
    thread::spawn(|| ()).join().unwrap();
    // SAFETY: the pointer is valid.
    unsafe { libc::pthread_key_create(KEY.as_ptr(), Some(destroy)) };
    thread::spawn(|| set(1)).join().unwrap();
}

fn many_threads() {
    let all = Barrier::new(1000);
    let work = || (0..3).for_each(|_| nvtx_block!("tick", { _ = all.wait() }));
    thread::scope(|scope| {
        (0..1000).for_each(|_| {
            _ = thread::Builder::new().stack_size(1 << 17).spawn_scoped(scope, work).unwrap()
        });
    });
}

fn main() {
    static KEPT: OnceLock<Recording> = OnceLock::new();
    let [_, case, path] = <[String; 3]>::try_from(Vec::from_iter(env::args())).unwrap();
    let recording = KEPT.get_or_init(|| record(path).unwrap());
    match &*case {
        "static" => (0..10_000).for_each(|_| nvtx_block!("step", {})),
        "sigwait" => nvtx_block!("wait", { sigwait() }),
        "destructor" => last_destructor(),
        "threads" => {
            many_threads();
            assert_eq!(recording.summary().waited(), Duration::ZERO);
        }
        "exit" => {
            let long = [u32::MAX; 400];
            thread::spawn(move || (0..u64::MAX).for_each(|_| nvtx_block!("long", args(long), {})));
            while recording.summary().rows().is_empty() {}
            process::exit(0);
        }
        "fork" => {
            let stats = range_trace::stats();
            nvtx_block!("parent", {});
            // SAFETY: the C library keeps its allocator usable in the child.
            if unsafe { libc::fork() } == 0 {
                assert!(stats.summary().rows().is_empty());
                stats.reset();
                nvtx_block!("child", {});
                return println!("{}", stats.summary().rows()[0].name);
            }
            // SAFETY: the status may be null.
            unsafe { libc::wait(ptr::null_mut()) };
        }
        other => panic!("no case {other}"),
    }
}
