//! A program with no word of range-trace in `main`. Each argument is something for it to do.

use range_core::backend::{Call, Field, Kind, Metadata, Site, Value};
use range_core::{
    nvtx_block, nvtx_counter, nvtx_mark, nvtx_range, nvtx_record, nvtx_scope, nvtx_start,
};
use range_trace as _;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{env, process, thread};

#[nvtx_range("layer {index}", category = "forward", payload = 100, fields(shape = [2, index]))]
fn layer(index: u64) {
    nvtx_scope!("matmul", domain = "gpu", fields(rows = index));
    thread::sleep(Duration::from_millis(if index == 2 { 60 } else { 1 }));
}

#[nvtx_range("recurse")]
fn recurse(depth: u8) {
    if depth > 1 {
        recurse(depth - 1);
    }
}

#[nvtx_range("typed", fields(n = 3_u8, minus = -4, half = 0.5, yes = true, text = "a\"b", dims = [5, 6], huge = u64::MAX, domain = "own", status = "new"))]
fn typed() {
    nvtx_record!(status = "done");
}

fn model() {
    nvtx_block!("model", { (0..4).for_each(layer) });
    recurse(5);
    typed();
    [1, 5, 3].into_iter().for_each(|depth| nvtx_counter!("queue", depth, domain = "server"));
    nvtx_counter!("load", 0.25);
    nvtx_mark!("mark", payload = u64::MAX);
    // These overlap, and end on another thread in the order that they began.
    let requests = [0, 1, 2].map(|_| nvtx_start!("request"));
    nvtx_record!(requests[1]; status = "late");
    let worker = thread::spawn(|| {
        range_core::name_thread("a worker with a long name");
        (0..1000).for_each(|_| nvtx_block!("step", {}));
        drop(requests);
    });
    worker.join().unwrap();
}

fn poll(future: Pin<&mut impl Future>) -> bool {
    future.poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

#[nvtx_range("query", per_poll)]
async fn query() {
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    std::future::poll_fn(|_| polls.next().unwrap()).await;
}

#[nvtx_range("audit", per_poll)]
async fn audit() {}

#[nvtx_range("handle", per_poll, fields(user))]
async fn handle(user: u64) {
    query().await;
    drop(audit());
    let spawned = audit();
    thread::spawn(|| poll(pin!(spawned))).join().unwrap();
    nvtx_record!(status = 200);
}

/// The query of the second request is slow.
#[nvtx_range("serve")]
fn requests() {
    for user in 0..3 {
        let mut request = pin!(handle(user));
        while !poll(request.as_mut()) {
            thread::sleep(Duration::from_millis(if user == 1 { 200 } else { 1 }));
        }
    }
    let batch = nvtx_start!("batch");
    thread::scope(|scope| {
        (0..2).for_each(|_| _ = scope.spawn(|| nvtx_block!("row", parent = batch, {})))
    });
}

/// Guards outlive the range that made them, and end in the order that they began.
fn crossed() {
    let site = Site::new(Metadata::new("guard", Kind::PushPop));
    let guards = nvtx_block!("make", { Vec::from_iter((0..20).map(|_| site.begin(Call::new()))) });
    nvtx_block!("work", { thread::sleep(Duration::from_millis(50)) });
    drop(guards);
}

/// Uses each of `NAMES` for a field, and range-trace's own names for ranges.
fn reserved() {
    let names = env::var("NAMES").unwrap().leak();
    let fields = Vec::from_iter(names.split(',').map(|name| Field::new(name, Value::Bool(true))));
    let site = |name, kind| Site::new(Metadata::new(name, kind));
    drop(site("begun with", Kind::PushPop).begin(Call::new().fields(&fields)));
    site("recorded", Kind::PushPop).begin(Call::new()).record(&fields);
    fields
        .chunks(1)
        .for_each(|field| _ = site("mark", Kind::Mark).begin(Call::new().fields(field)));
    nvtx_block!("waiting for range-trace", domain = "range-trace", {});
    nvtx_mark!("muted: recorded", domain = "range-trace");
}

fn main() {
    for case in env::args().skip(1) {
        match case.split_once('=').map_or((&*case, 0), |(case, n)| (case, n.parse().unwrap())) {
            ("model", _) => model(),
            ("job", millis) => {
                let _job = nvtx_start!("job");
                thread::sleep(Duration::from_millis(millis));
            }
            ("flood", calls) => {
                nvtx_block!("flood", { (0..calls).for_each(|_| nvtx_block!("tiny", {})) })
            }
            ("odd", _) => {
                for loss in [1.0, f64::INFINITY, f64::NAN] {
                    nvtx_counter!("loss", loss, domain = "train");
                }
                nvtx_block!("twice", args(rows = 1), fields(rows = 2), {});
            }
            ("requests", _) => requests(),
            ("reserved", _) => reserved(),
            ("crossed", _) => crossed(),
            ("hostile", _) => {
                // A page has to show this line as text: </script><img src=x onerror=alert(1)><!--
                let hostile = env::var("HOSTILE").unwrap();
                range_core::name_thread(&hostile);
                nvtx_block!("{hostile}", fields(text = hostile), {
                    thread::sleep(Duration::from_millis(1))
                });
            }
            ("park", _) => thread::park(),
            ("hang", _) => nvtx_block!("hang", { thread::park() }),
            ("threads", count) => (0..count).for_each(|n| {
                thread::spawn(move || nvtx_block!("thread", { nvtx_counter!("counter {n}", n) }))
                    .join()
                    .unwrap();
                nvtx_block!("between", {});
            }),
            ("no-id", _) => {
                let site = Site::new(Metadata::new("no id", Kind::PushPop));
                site.begin(Call::new()).record(&[Field::debug("late", &1)]);
            }
            ("exit", _) => nvtx_block!("exiting", { process::exit(0) }),
            ("wait", _) => {
                println!("waiting");
                std::io::stdin().lines().count();
            }
            ("own", _) => {
                let recording = range_trace::record("own.json").unwrap();
                nvtx_block!("in both", {});
                recording.finish().unwrap();
            }
            (other, _) => panic!("no case {other}"),
        }
    }
}
