//! Following a request through futures and threads. These take turns, as `stats()` sees every thread.

use range_core::{NvtxFuture, nvtx_block, nvtx_ids, nvtx_range, nvtx_record, nvtx_start};
use range_trace::{Stats, Summary, stats};
use std::pin::{Pin, pin};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

const NAP: Duration = Duration::from_millis(10);

/// The turn comes first, so that it is dropped last, and the next test finds nothing listening.
fn alone() -> (MutexGuard<'static, ()>, Stats) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    (turn, stats())
}

/// Each path with its calls and polls, in the order of the text.
fn paths(summary: &Summary) -> Vec<String> {
    let tree = summary.tree();
    let mut above = Vec::new();
    let mut paths = Vec::from_iter(tree.rows().iter().map(|row| {
        above.truncate(row.depth);
        above.push(&*row.name);
        format!("{} {}/{}", above.join(">"), row.calls, row.polls)
    }));
    paths.sort();
    paths
}

fn poll<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Naps between the polls.
fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        match poll(future.as_mut()) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::sleep(NAP),
        }
    }
}

/// Pending once, then ready.
fn pause() -> impl Future<Output = ()> + Clone {
    #[derive(Clone)]
    struct Pause(bool);

    impl Future for Pause {
        type Output = ();

        fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
            if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
        }
    }
    Pause(false)
}

async fn join(all: Vec<impl Future<Output = ()>>) {
    let mut all = Vec::from_iter(all.into_iter().map(Box::pin));
    std::future::poll_fn(|_| {
        all.retain_mut(|future| poll(future.as_mut()).is_pending());
        if all.is_empty() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[nvtx_range("query", per_poll)]
async fn query() {
    pause().await;
    nvtx_block!("decode", { thread::sleep(NAP) });
}

#[test]
fn a_future_is_one_call_with_its_children_wherever_they_run() {
    #[nvtx_range("handle", per_poll, fields(user))]
    async fn handle(user: u64) {
        join(vec![query(), query()]).await;
        let spawned = nvtx_block!("spawn", { query() });
        thread::spawn(|| block_on(spawned)).join().unwrap();
        nvtx_record!(status = 200);
    }
    let (_turn, stats) = alone();
    // It moves to another thread after its first poll.
    let mut request = Box::pin(handle(7));
    assert!(poll(request.as_mut()).is_pending());
    thread::sleep(NAP);
    thread::spawn(|| block_on(request)).join().unwrap();

    let summary = stats.summary();
    let expected = [
        "handle 1/2",
        "handle>query 2/4",
        "handle>query>decode 2/0",
        "handle>spawn 1/0",
        "handle>spawn>query 1/2",
        "handle>spawn>query>decode 1/0",
    ];
    assert_eq!(paths(&summary), expected);
    let [handle, query] = ["handle", "query"].map(|name| summary.get(name).unwrap());
    assert!(
        handle.p50 >= 5 * NAP
            && handle.busy + NAP <= handle.total
            && handle.self_time + 2 * NAP <= handle.busy,
        "{summary}"
    );
    assert!(
        query.waiting >= 3 * NAP && query.busy >= 3 * NAP && query.time < query.total,
        "{summary}"
    );
    assert_eq!(["user", "status"].map(|field| summary.by_field(field).rows()[1].calls), [1, 1]);
}

#[test]
fn a_call_ends_when_it_completes_or_is_cancelled_and_one_never_polled_is_none() {
    let (_turn, stats) = alone();
    let never_polled = query();
    let mut cancelled = Box::pin(query());
    assert!(poll(cancelled.as_mut()).is_pending());
    drop(cancelled);
    let mut kept = pin!(query());
    block_on(kept.as_mut());
    let summary = stats.summary();
    assert_eq!(
        (paths(&summary), summary.unfinished()),
        (vec!["query 2/3".into(), "query>decode 1/0".into()], 0)
    );
    drop(never_polled);
}

#[test]
fn an_adapted_future_and_its_clone_are_a_call_each() {
    nvtx_ids! {
        /// Waits for a reply.
        static REPLY = "reply";
    }
    let (_turn, stats) = alone();
    let reply = nvtx_block!("send", { pause().in_nvtx_range(&REPLY) });
    block_on(reply.clone());
    block_on(reply);
    assert_eq!(paths(&stats.summary()), ["reply 1/2", "send 1/0", "send>reply 1/2"]);
}

#[test]
fn a_future_that_is_older_than_the_totals_is_one_call_too() {
    let (_turn, first) = alone();
    let mut followed = pin!(nvtx_block!("made in", { query() }));
    assert!(poll(followed.as_mut()).is_pending());
    first.reset();
    let second = stats();
    block_on(followed);
    assert_eq!(
        paths(&first.summary()),
        ["made in 0/0", "made in>query 1/1", "made in>query>decode 1/0"]
    );
    assert_eq!(paths(&second.summary()), ["query 1/1", "query>decode 1/0"]);
    drop((first, second));

    let unheard = query();
    let third = stats();
    block_on(unheard);
    assert_eq!(paths(&third.summary()), ["query 1/2", "query>decode 1/0"]);
}

#[test]
fn a_guard_is_the_parent_of_whatever_names_it() {
    #[nvtx_range("polled", per_poll, parent = request)]
    async fn polled(request: &range_core::StartGuard) {}

    let (_turn, stats) = alone();
    let request = nvtx_block!("accept", { nvtx_start!("request") });
    // A second backend takes the guard through another route.
    let both = range_trace::capture(|| {
        let part = nvtx_start!("part", parent = request);
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    nvtx_block!("pool", {
                        nvtx_block!("row", parent = &part, { nvtx_block!("cell", {}) })
                    })
                });
            }
        });
    });
    block_on(polled(&request));
    drop(request);
    let expected = [
        "accept 1/0",
        "accept>request 1/0",
        "accept>request>part 1/0",
        "accept>request>part>row 2/0",
        "accept>request>part>row>cell 2/0",
        "accept>request>polled 1/1",
        "pool 2/0",
    ];
    assert_eq!(
        (paths(&stats.summary()), both.names()),
        (expected.map(String::from).to_vec(), vec!["part"])
    );
}

#[test]
fn parent_is_lazy() {
    let _turn = alone().0;
    fn guard() -> range_core::StartGuard {
        panic!("nothing listens")
    }
    assert_eq!(nvtx_block!("row", parent = guard(), { 1 }), 1);
}

#[test]
fn no_share_counts_a_moment_twice() {
    #[nvtx_range("walk", category = "c", fields(kind = "same"))]
    async fn walk(depth: u32) {
        if depth == 0 { pause().await } else { Box::pin(walk(depth - 1)).await }
    }
    let (_turn, stats) = alone();
    block_on(join(vec![walk(4), walk(4)]));
    let barrier = std::sync::Barrier::new(3);
    thread::scope(|scope| {
        (0..3).for_each(|_| {
            _ = scope.spawn(|| {
                nvtx_block!("parallel", {
                    (barrier.wait(), thread::sleep(5 * NAP), barrier.wait())
                })
            })
        });
    });

    let summary = stats.summary();
    let [walk, parallel] = ["walk", "parallel"].map(|name| summary.get(name).unwrap());
    assert!(
        walk.time <= summary.wall_time()
            && walk.total >= 10 * NAP
            && walk.at_once() > 1.5
            && parallel.at_once() > 1.1,
        "{summary}"
    );
    for view in [
        summary.tree(),
        summary.by_thread(),
        summary.by_field("kind"),
        summary.by_field("category"),
    ] {
        let text = view.to_string();
        let mut shares =
            text.split_whitespace().filter_map(|word| word.strip_suffix('%')?.parse::<f64>().ok());
        assert!(shares.all(|share| share <= 100.0) && text.contains(" at once)"), "{text}");
    }
}

#[test]
fn the_report_names_per_poll_where_an_async_function_explains_nothing() {
    #[nvtx_range("opaque")]
    async fn opaque() {
        thread::sleep(20 * NAP);
    }
    let (_turn, stats) = alone();
    block_on(opaque());
    assert!(
        stats
            .summary()
            .to_string()
            .contains("nothing shows inside opaque; for an `async fn`, add `per_poll`")
    );
}

#[test]
fn futures_that_are_polled_at_once_have_the_time_of_each_thread() {
    #[nvtx_range("work", per_poll)]
    async fn work(all_have_begun: &std::sync::Barrier) {
        all_have_begun.wait();
        thread::sleep(5 * NAP);
        nvtx_block!("inside", { thread::sleep(NAP) });
    }

    let ((_turn, stats), barrier) = (alone(), std::sync::Barrier::new(4));
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| block_on(work(&barrier)))));
    let summary = stats.summary();
    let row = summary.rows().iter().find(|row| row.name == "work").unwrap();
    assert!(row.self_time >= 20 * NAP && row.time >= row.self_time + 4 * NAP, "{row:?}");
    assert_eq!(row.time, row.busy);
}

#[test]
fn a_recursive_future_counts_its_time_once() {
    #[nvtx_range("descend", per_poll)]
    async fn descend(depth: u8) {
        if depth == 0 { thread::sleep(NAP) } else { Box::pin(descend(depth - 1)).await }
    }

    let (_turn, stats) = alone();
    block_on(descend(3));
    let summary = stats.summary();
    let row = summary.get("descend").unwrap();
    assert!(row.calls == 4 && row.time >= NAP && row.time < row.total / 3, "{row:?}");
}
