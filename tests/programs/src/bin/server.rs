//! A server with no sockets, whose requests have every kind of range.

use range_core::{nvtx_block, nvtx_range, nvtx_scope, nvtx_start};
use range_trace as _;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use std::{env, future, io, mem, thread};

/// How many requests have had their options evaluated, which takes a listener.
static HEARD: AtomicU64 = AtomicU64::new(0);
static HAS_INCIDENT: AtomicBool = AtomicBool::new(false);

async fn pend_once() {
    let mut has_waited = false;
    let poll = |_: &mut Context<'_>| match mem::replace(&mut has_waited, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    };
    future::poll_fn(poll).await;
}

#[nvtx_range("query", per_poll)]
async fn query() {
    pend_once().await;
}

#[nvtx_range("unused", per_poll)]
fn unused() -> impl Future<Output = ()> {
    async {}
}

#[nvtx_range("handle", per_poll, payload = { HEARD.fetch_add(1, Relaxed); 2 }, fields(id))]
async fn handle(id: u64) {
    let job = nvtx_start!("job");
    drop(unused());
    query().await;
    nvtx_block!("render", parent = job, {});
    if HAS_INCIDENT.swap(false, Relaxed) {
        nvtx_block!("incident", { thread::sleep(Duration::from_millis(20)) });
    }
}

#[nvtx_range("connection", per_poll)]
async fn connection(requests: u64) {
    for id in 0..requests {
        handle(id).await;
    }
}

#[nvtx_range("hung", per_poll)]
async fn hung() {
    future::pending::<()>().await;
}

/// Serves eight connections in turn, with a pause after each round.
fn serve(requests: u64, pause: Duration) {
    nvtx_scope!("serve");
    let context = &mut Context::from_waker(Waker::noop());
    let mut hung = Box::pin(hung());
    _ = hung.as_mut().poll(context);
    let mut connections = Vec::from_iter((0..8).map(|_| Box::pin(connection(requests))));
    while !connections.is_empty() {
        connections.retain_mut(|connection| connection.as_mut().poll(context).is_pending());
        if !pause.is_zero() {
            thread::sleep(pause);
        }
    }
}

/// Makes futures with no values as quickly as it can, and after a pause makes some more.
fn flood(queries: u64) {
    #[nvtx_range("slow", per_poll)]
    async fn slow() {}

    fn finish(future: impl Future) {
        let mut future = std::pin::pin!(future);
        while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
    }

    let stats = range_trace::stats();
    // The first thousand calls of a site are timed in any case.
    (0..1000).for_each(|_| finish(slow()));
    (0..queries).for_each(|_| finish(query()));
    // This waits until the collector has caught up.
    _ = stats.summary();
    thread::sleep(Duration::from_millis(100));
    (0..100).for_each(|_| finish(slow()));
}

fn main() {
    if let [_, queries, _] = &*Vec::from_iter(env::args()) {
        return flood(queries.parse().unwrap());
    }
    if let Some(requests) = env::args().nth(1) {
        serve(requests.parse().unwrap(), Duration::ZERO);
        return println!("done");
    }
    thread::spawn(|| serve(u64::MAX, Duration::from_millis(2)));
    println!("{}", std::process::id());
    for line in io::stdin().lines().map(Result::unwrap) {
        match &*line {
            "incident" => HAS_INCIDENT.store(true, Relaxed),
            // SAFETY: nothing of the program's own has a descriptor above those of the streams.
            "close descriptors" => (3..1024).for_each(|own| _ = unsafe { libc::close(own) }),
            _ => {}
        }
        let before = HEARD.load(Relaxed);
        thread::sleep(Duration::from_millis(100));
        println!("{}", if HEARD.load(Relaxed) > before { "heard" } else { "idle" });
    }
}
