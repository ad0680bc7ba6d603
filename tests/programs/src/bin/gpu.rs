//! Uses the stand-in for CUDA, which it loads as cudarc does. Each argument is something to do.

use range_core::{nvtx_block, nvtx_range, nvtx_record, nvtx_start};
use std::ffi::{CStr, CString};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{env, fs, thread};

const MS: usize = 1_000_000;
const NON_BLOCKING: usize = 1;

type Function = extern "C" fn(
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
) -> u32;

fn function(library: &CStr, name: &CStr) -> Function {
    // SAFETY: the stand-ins take only integers and pointers, and ignore the arguments after those.
    unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null());
        std::mem::transmute::<*mut libc::c_void, Option<Function>>(libc::dlsym(
            library,
            name.as_ptr(),
        ))
        .unwrap()
    }
}

fn invoke(function: Function, arguments: &[usize]) -> u32 {
    let [a, b, c, d, e, f, g, h, i, j, k] =
        std::array::from_fn(|at| *arguments.get(at).unwrap_or(&0));
    function(a, b, c, d, e, f, g, h, i, j, k)
}

fn status(name: &CStr, arguments: &[usize]) -> u32 {
    invoke(function(c"libcuda.so.1", name), arguments)
}

fn call(name: &CStr, arguments: &[usize]) {
    assert_eq!(status(name, arguments), 0, "{name:?}");
}

/// Calls a function that gives a handle through its first argument.
fn make(name: &CStr, argument: usize) -> usize {
    let mut handle = 0;
    call(name, &[(&raw mut handle).expose_provenance(), argument]);
    handle
}

fn use_device(device: usize) {
    call(c"cuInit", &[0]);
    call(c"cuCtxSetCurrent", &[make(c"cuDevicePrimaryCtxRetain", device)]);
}

fn launch(kernel: &'static CStr, stream: usize, nanos: usize) {
    thread_local!(static LAUNCH: Function = function(c"libcuda.so.1", c"cuLaunchKernel"));
    let parameters = [&raw const nanos];
    let [kernel, parameters] =
        [kernel.as_ptr().expose_provenance(), parameters.as_ptr().expose_provenance()];
    assert_eq!(
        invoke(LAUNCH.with(|launch| *launch), &[kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters]),
        0
    );
}

fn wait() {
    call(c"cuCtxSynchronize", &[]);
}

#[nvtx_range("step")]
fn step(batch: usize) {
    nvtx_block!("matmul", fields(shape = 64), {
        launch(c"_Z4gemmIfEvPT_", 0, 80 * MS);
        nvtx_record!(batch);
    });
    nvtx_block!("norm", fields(shape = 8), { launch(c"norm", 0, 10 * MS) });
    call(c"cuMemsetD8Async", &[0, 0, 2000, 0]);
    nvtx_block!("read", { call(c"cuMemcpyDtoHAsync_v2", &[0, 0, 3000, 0]) });
}

fn streams() {
    let request = nvtx_start!("request");
    thread::scope(|scope| {
        for device in [0, 0, 1] {
            let request = &request;
            scope.spawn(move || {
                range_core::name_thread(format_args!("worker {device}"));
                use_device(device);
                let stream = make(c"cuStreamCreate", NON_BLOCKING);
                nvtx_block!("shard", parent = request, {
                    launch(c"shard", stream, 400 * MS);
                    call(c"cuMemcpyPeerAsync", &[0, 0, 0, 0, 500, stream]);
                });
                call(c"cuStreamSynchronize", &[stream]);
            });
        }
    });
}

#[nvtx_range("serve", per_poll, fields(user))]
async fn serve(user: u8) {
    let mut polls = 0;
    let launch_twice = |_: &mut Context<'_>| {
        launch(c"attend", 0, MS);
        polls += 1;
        if polls < 2 { Poll::Pending } else { Poll::Ready(()) }
    };
    std::future::poll_fn(launch_twice).await;
}

fn future() {
    let mut future = nvtx_block!("accept", { Box::pin(serve(7)) });
    let mut poll = || {
        use_device(0);
        future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready()
    };
    assert!(!poll() && thread::scope(|scope| scope.spawn(poll).join().unwrap()));
    wait();
}

fn graph(flags: usize) {
    range_core::set_sync(|| _ = status(c"cuCtxSynchronize", &[]));
    let stream = make(c"cuStreamCreate", flags);
    let mut graph = 0_usize;
    call(c"cuStreamBeginCapture_v2", &[stream]);
    nvtx_block!("capture", sync, {
        [c"left", c"right"].iter().for_each(|name| launch(name, stream, 20 * MS))
    });
    call(c"cuStreamEndCapture", &[stream, (&raw mut graph).expose_provenance()]);
    (0..3).for_each(|_| nvtx_block!("replay", sync, { call(c"cuGraphLaunch", &[graph, stream]) }));
}

/// A capture that ends with an error, and then a range that has to wait for its work.
fn unjoined() {
    range_core::set_sync(|| _ = status(c"cuCtxSynchronize", &[]));
    let (stream, mut graph) =
        nvtx_block!("capture", { (make(c"cuStreamCreate", NON_BLOCKING), 0_usize) });
    call(c"cuStreamBeginCapture_v2", &[stream]);
    assert_eq!(status(c"cuStreamEndCapture", &[stream, (&raw mut graph).expose_provenance()]), 904);
    nvtx_block!("synced", sync, { launch(c"synced", stream, 50 * MS) });
}

/// Queues more work than CUPTI's buffers hold, none of which finishes.
fn backlog() {
    let (stream, mut graph) =
        nvtx_block!("capture", { (make(c"cuStreamCreate", NON_BLOCKING), 0_usize) });
    call(c"cuStreamBeginCapture_v2", &[stream]);
    (0..2000).for_each(|_| launch(c"node", stream, 60_000 * MS));
    call(c"cuStreamEndCapture", &[stream, (&raw mut graph).expose_provenance()]);
    nvtx_block!("replay", { (0..800).for_each(|_| call(c"cuGraphLaunch", &[graph, stream])) });
}

/// Reads each result back by a copy, and never synchronises, as candle does.
fn decode() {
    for _ in 0..20 {
        nvtx_block!("forward", { (0..100).for_each(|_| launch(c"layer", 0, 1000)) });
        nvtx_block!("read", { call(c"cuMemcpyDtoHAsync_v2", &[0, 0, 4, 0]) });
    }
}

fn print_peak_memory() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
}

#[nvtx_range("rare")]
fn rare(n: usize) {
    if n % 50_000 == 49_999 {
        launch(c"rare", 0, MS);
    }
}

fn fork() {
    // SAFETY: the child goes on with this thread alone.
    match unsafe { libc::fork() } {
        0 => {
            nvtx_block!("child", { launch(c"child", 0, MS) });
            std::process::exit(0);
        }
        child => {
            let mut status = -1;
            // SAFETY: the pointer is valid.
            unsafe { libc::waitpid(child, &mut status, 0) };
            assert_eq!(status, 0);
        }
    }
}

/// Prints what another profiler gets when it asks for CUPTI.
fn subscribe() {
    extern "C" fn ignore() {}
    let library = CString::new(env::var("CUPTI").unwrap()).unwrap();
    let mut handle = 0_usize;
    let arguments =
        [(&raw mut handle).expose_provenance(), (ignore as *const ()).expose_provenance()];
    println!("subscribed: {}", invoke(function(&library, c"cuptiSubscribe"), &arguments));
}

fn main() {
    let mut stats = None;
    for case in env::args().skip(1) {
        match &*case {
            "start" => use_device(0),
            "own-context" => (call(c"cuInit", &[0]), _ = make(c"cuCtxCreate_v2", 0)).0,
            "load" => _ = function(c"libcuda.so.1", c"cuInit"),
            "rest" => nvtx_block!("rest", { thread::sleep(Duration::from_millis(600)) }),
            "inspect" => {
                let maps = fs::read_to_string("/proc/self/maps").unwrap();
                let [cuda, cupti] = ["libcuda", "libcupti"].map(|name| maps.contains(name));
                let has_started = cuda && status(c"cuCtxSetCurrent", &[0]) == 0;
                println!("libcuda {cuda}, libcupti {cupti}, started {has_started}");
            }
            "steps" => (0..2).for_each(step),
            "outside" => launch(c"stray", 0, 5 * MS),
            "wait" => wait(),
            "streams" => streams(),
            "future" => future(),
            "graph" => graph(NON_BLOCKING),
            "blocking-graph" => graph(0),
            "rare" => nvtx_block!("loop", { (0..500_000).for_each(rare) }),
            "queue" => nvtx_block!("queue", { (0..1400).for_each(|_| launch(c"queued", 0, MS)) }),
            "unfinished" => nvtx_block!("endless", { launch(c"endless", 0, 60_000 * MS) }),
            "off" | "on" => range_core::set_enabled(case == "on"),
            "unjoined" => unjoined(),
            "backlog" => (backlog(), print_peak_memory()).1,
            "decode" => decode(),
            "dependent" => _ = function(c"libdependent.so", c"dependent"),
            "fork" => fork(),
            "subscribe" => subscribe(),
            "torch" => {
                // SAFETY: the library is empty.
                let torch = unsafe { libc::dlopen(c"libtorch_python.so".as_ptr(), libc::RTLD_NOW) };
                assert!(!torch.is_null());
            }
            // SAFETY: it takes no pointers.
            "interrupt" => _ = unsafe { libc::raise(libc::SIGINT) },
            "stats" => stats = Some(range_trace::stats()),
            "reset" => stats.as_ref().unwrap().reset(),
            "summary" => {
                let summary = stats.take().unwrap().summary();
                let matmul = summary.get("matmul").unwrap();
                println!("{:?} {:?}", matmul.gpu_time, matmul.gpu_self_time);
            }
            count => {
                for n in 0..count.parse::<usize>().unwrap() {
                    nvtx_block!("flood", fields(shape = n % 3), { launch(c"tiny", 0, 100) });
                }
                wait();
                print_peak_memory();
            }
        }
    }
}
