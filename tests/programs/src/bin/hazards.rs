//! Places where a range could disturb the program. With a second argument, it also records there.

use range_core::{
    nvtx_block, nvtx_mark, nvtx_range, nvtx_record, nvtx_scope, nvtx_start, set_enabled,
};
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::{env, io, thread};

#[nvtx_range("load", domain = "io")]
fn load() {}

/// The child inherits two open ranges, and meets its sites in another order.
fn fork() {
    let start = || nvtx_start!("started");
    load();
    let (child, own) = {
        nvtx_scope!("pushed", domain = "io");
        let _inherited = start();
        // SAFETY: there is one thread.
        let child = unsafe { libc::fork() };
        let own = (child == 0).then(|| {
            nvtx_block!("train", domain = "gpu", {});
            load();
            start()
        });
        (child, own)
    };
    drop(own);
    if child != 0 {
        // SAFETY: the status may be null.
        unsafe { libc::wait(std::ptr::null_mut()) };
    }
}

/// The child records on the parent's ranges, ends a poll that the parent began, and opens a range
/// whose option forked.
fn fork_in_values() {
    // SAFETY: there is one thread, and the status may be null.
    let fork = || unsafe {
        let child = libc::fork();
        if child != 0 {
            libc::wait(std::ptr::null_mut());
        }
        child
    };
    #[nvtx_range("poll", per_poll)]
    async fn polled(fork: impl Fn() -> i32) -> i32 {
        let child = fork();
        nvtx_record!(in_child = child == 0);
        child
    }
    let request = nvtx_start!("request");
    let child = std::pin::pin!(polled(fork)).poll(&mut Context::from_waker(Waker::noop()));
    nvtx_record!(request; in_child = child == Poll::Ready(0));
    if child != Poll::Ready(0) {
        nvtx_block!("forks", fields(in_child = fork() == 0), {});
    }
}

/// Sets `errno` by a call that fails, to `EBADF` or `ENOENT`.
fn fail(code: i32) -> i32 {
    // SAFETY: neither call changes anything.
    unsafe { if code == libc::EBADF { libc::close(-1) } else { libc::chdir(c"".as_ptr()) } }
}

fn errno() {
    #[nvtx_range(per_poll, args(option = fail(libc::ENOENT)))]
    async fn polled() {}

    let forms: [fn(); 7] = [
        || nvtx_block!("plain", {}),
        || nvtx_block!(payload = fail(libc::ENOENT), {}),
        || nvtx_block!(name = fail(libc::ENOENT), domain = "d", category = "c", {}),
        || nvtx_mark!(generics, when = fail(libc::ENOENT) < 0),
        || drop(nvtx_start!()),
        || _ = std::pin::pin!(polled()).poll(&mut Context::from_waker(Waker::noop())),
        || _ = (range_core::is_listening(), range_core::set_filter("hazards")),
    ];
    let check = || {
        for (index, form) in forms.iter().enumerate() {
            for _ in 0..if index == 0 { 10_000 } else { 1000 } {
                fail(libc::EBADF);
                form();
                assert_eq!(io::Error::last_os_error().raw_os_error(), Some(libc::EBADF), "{index}");
            }
        }
    };
    // Two threads meet at the locks, whose waits set `errno`.
    thread::scope(|scope| (scope.spawn(check), check()).1);
}

/// The first time that the tool gets the call in `WHEN`, it uses the switch, runs marked code, and
/// waits for a thread that needs the very site and domain that this one is registering.
fn callback() {
    static WHEN: OnceLock<String> = OnceLock::new();
    static HAS_RUN: AtomicBool = AtomicBool::new(false);

    extern "C" fn from_tool(call: *const c_char) {
        // SAFETY: the tool passes a C string.
        let call = unsafe { CStr::from_ptr(call) }.to_str().unwrap();
        if WHEN.get().unwrap() == call && !HAS_RUN.swap(true, Relaxed) {
            set_enabled(false);
            set_enabled(true);
            range_core::nvtx::attach();
            nvtx_mark!("inside the tool");
            thread::spawn(load).join().unwrap();
        }
    }

    WHEN.set(env::var("WHEN").unwrap()).unwrap();
    // SAFETY: there is one thread.
    unsafe { env::set_var("TOOL_CALLBACK", (from_tool as *const ()).addr().to_string()) };
    load();
    load();
    assert!(HAS_RUN.load(Relaxed));
}

/// Prints how many bytes of stack lie between a function and the tool, for a plain range, a name and args.
fn stack() {
    static DEEPEST: AtomicUsize = AtomicUsize::new(usize::MAX);

    extern "C" fn measure(_: *const c_char) {
        let here = 0;
        DEEPEST.fetch_min(std::ptr::from_ref(&here).addr(), Relaxed);
    }

    // SAFETY: there is one thread.
    unsafe { env::set_var("TOOL_CALLBACK", (measure as *const ()).addr().to_string()) };
    let n = 1;
    let forms: [&dyn Fn(); 3] =
        [&|| nvtx_block!({}), &|| nvtx_block!("name {n}", {}), &|| nvtx_block!(args(n), {})];
    for form in forms {
        form();
        DEEPEST.store(usize::MAX, Relaxed);
        form();
        println!("{}", std::ptr::from_ref(&n).addr() - DEEPEST.load(Relaxed));
    }
}

fn main() {
    #[cfg(feature = "trace")]
    let _recording = env::args().nth(2).map(|path| range_trace::record(path).unwrap());
    match &*env::args().nth(1).unwrap() {
        "fork" => fork(),
        "fork in values" => fork_in_values(),
        "errno" => errno(),
        "callback" => callback(),
        "stack" => stack(),
        other => panic!("no case {other}"),
    }
}
