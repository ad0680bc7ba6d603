//! Loads CUDA's driver, and leaves while CUPTI is being attached. The arguments are how it leaves, and
//! how many microseconds after the range that starts the attach.

use range_core::nvtx_block;
use range_trace as _;
use std::time::Duration;
use std::{env, process, thread};

fn fork_and_wait() {
    let mut status = -1;
    // SAFETY: the child only exits, and the pointer is valid.
    unsafe {
        match libc::fork() {
            0 => process::exit(0),
            child => libc::waitpid(child, &mut status, 0),
        }
    };
    assert_eq!(status, 0);
}

fn main() {
    let [_, case, micros] = <[String; 3]>::try_from(Vec::from_iter(env::args())).unwrap();
    let pause = move || thread::sleep(Duration::from_micros(micros.parse().unwrap()));
    // SAFETY: the name is a C string.
    assert!(!unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY) }.is_null());
    let work = || nvtx_block!("work", {});
    match &*case {
        "alone" => {
            nvtx_block!("work", { pause() });
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            assert!(maps.contains("libcupti"));
        }
        "main returns" => (thread::spawn(work), pause()).1,
        "main forks" => (thread::spawn(work), pause(), fork_and_wait()).2,
        "worker exits" => {
            let worker = thread::spawn(move || {
                pause();
                process::exit(0)
            });
            work();
            _ = worker.join();
        }
        other => panic!("no case {other}"),
    }
}
