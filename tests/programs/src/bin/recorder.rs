//! Records to the path in its second argument, and ends as its first says.

use range_core::{nvtx_block, nvtx_mark, nvtx_scope, nvtx_start};
use range_trace::record;
use std::time::Duration;
use std::{env, io, process, thread};

fn content() {
    let hostile = "\"a\"\\\n\u{1b}[2J";
    let (rows, payload) = (3, "text");
    nvtx_scope!("outer", domain = "io", category = "read", payload = -2, args(rows, payload));
    let started = nvtx_start!("{hostile}");
    let worker = thread::Builder::new().name("a worker with a \"long\" name".into());
    let work = || (drop(started), nvtx_mark!("mark", payload = f64::NAN));
    worker.spawn(work).unwrap().join().unwrap();
    (0..2).for_each(|_| nvtx_block!("inner", { thread::sleep(Duration::from_millis(1)) }));
}

fn main() -> io::Result<()> {
    let [_, case, path] = <[String; 3]>::try_from(Vec::from_iter(env::args())).unwrap();
    let recording = record(&path)?;
    match &*case {
        "content" => {
            content();
            let summary = recording.finish()?;
            let [outer, inner] = ["outer", "inner"].map(|name| summary.get(name).unwrap());
            assert_eq!((outer.calls, inner.calls, inner.mean()), (1, 2, inner.total / 2));
            assert_eq!(outer.self_time, outer.time - inner.time);
            assert!(inner.mean() <= inner.max && inner.max < inner.total);
            println!("{summary}");
        }
        "panic" => nvtx_block!("doomed", { panic!("on purpose") }),
        "open" => nvtx_block!("open", { println!("{}", recording.finish()?) }),
        "forever" => nvtx_block!("forever", {
            for n in 0_u64.. {
                nvtx_mark!("tick", payload = n);
            }
        }),
        "twice" => {
            nvtx_mark!("first");
            println!("{}", record(&path).unwrap_err());
        }
        "full" => {
            (0..100_000).for_each(|_| nvtx_mark!("tick"));
            println!("ran on: {}", recording.finish().unwrap_err());
        }
        "fork" => {
            nvtx_mark!("before");
            // SAFETY: the C library keeps its allocator usable in the child.
            if unsafe { libc::fork() } == 0 {
                nvtx_mark!("unrecorded");
                let own = record(&path)?;
                assert!(recording.finish().is_err());
                nvtx_mark!("child");
                return own.finish().map(|_| println!("{}", process::id()));
            }
            // SAFETY: the status may be null.
            unsafe { libc::wait(std::ptr::null_mut()) };
            nvtx_mark!("after");
            println!("{}", process::id());
        }
        other => panic!("no case {other}"),
    }
    Ok(())
}
