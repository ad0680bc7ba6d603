//! Spans in a report. `stats()` sees every thread, so these take turns.

use range_trace::{Summary, stats};
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Waker};
use tracing::{Instrument, Subscriber, info_span};
use tracing_ranges::layer;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{registry, reload};

fn summary(subscriber: impl Subscriber + Send + Sync, work: impl FnOnce()) -> Summary {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let stats = stats();
    tracing::subscriber::with_default(subscriber, || {
        work();
        stats.summary()
    })
}

fn outline(summary: &Summary) -> String {
    let tree = summary.tree();
    Vec::from_iter(
        tree.rows()
            .iter()
            .map(|row| format!("{}{} {}", ">".repeat(row.depth), row.name, row.calls)),
    )
    .join(", ")
}

#[test]
fn a_span_is_one_call_however_it_is_entered() {
    let summary = summary(registry().with(layer()), || {
        let mut future = Box::pin(std::future::pending::<()>().instrument(info_span!("fetch")));
        (0..3).for_each(|_| _ = future.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        drop(future);
        drop(Vec::from_iter((0..1000).map(|_| info_span!(parent: None, "held").entered())));
    });
    let [fetch, held] = ["fetch", "held"].map(|name| summary.get(name).unwrap());
    assert_eq!([fetch.calls, fetch.polls, held.calls, summary.unfinished()], [1, 4, 1000, 0]);
    assert!(held.polls < 2100, "{summary}");
}

#[test]
fn a_span_is_under_its_parent_in_both_modes() {
    for layer in [layer(), layer().whole_life()] {
        let summary = summary(registry().with(layer), || {
            let request = info_span!("request");
            let query = request.in_scope(|| info_span!("query"));
            query.in_scope(|| ());
            info_span!("elsewhere").in_scope(|| info_span!(parent: &query, "row").in_scope(|| ()));
        });
        assert!(outline(&summary).contains("request 1, >query 1, >>row 1"), "{}", summary.tree());
    }
}

#[test]
fn marked_code_between_two_spans_stays_between() {
    let summary = summary(registry().with(layer()), || {
        info_span!("outer").in_scope(|| {
            range_core::nvtx_block!("marked", { info_span!("inner").in_scope(|| ()) })
        });
    });
    assert_eq!(outline(&summary), "outer 1, >marked 1, >>inner 1");
}

#[test]
fn spans_of_one_name_in_two_modules_are_two_rows() {
    let summary = summary(registry().with(layer()), || {
        info_span!(target: "app::attention", "forward").in_scope(|| ());
        info_span!(target: "app::norm", "forward").in_scope(|| ());
        info_span!(target: "app::norm", "alone").in_scope(|| ());
    });
    let text = summary.to_string();
    assert!(
        ["  app::attention::forward\n", "  app::norm::forward\n", "  alone\n"]
            .iter()
            .all(|row| text.contains(row)),
        "{text}"
    );
}

#[test]
fn a_value_that_is_recorded_between_entries_reaches_the_call() {
    let summary = summary(registry().with(layer()), || {
        let span = info_span!("request", status = tracing::field::Empty);
        span.in_scope(|| ());
        span.record("status", 200);
    });
    assert_eq!(summary.by_field("status").rows()[0].name, "status = 200");
}

#[test]
fn reloading_the_layer_leaves_no_range_open() {
    for replacement in [Some(layer()), None] {
        let (reloadable, handle) = reload::Layer::new(Some(layer()));
        let summary = summary(registry().with(reloadable), || {
            let own = info_span!("own").entered();
            let dispatch = tracing::dispatcher::get_default(Clone::clone);
            let barrier = std::sync::Barrier::new(2);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    tracing::dispatcher::with_default(&dispatch, || {
                        info_span!("other").in_scope(|| (barrier.wait(), barrier.wait()));
                        range_core::nvtx_block!("after", {});
                    });
                });
                barrier.wait();
                handle.reload(replacement).unwrap();
                barrier.wait();
            });
            drop(own);
        });
        assert!(
            summary.unfinished() == 0 && summary.tree().rows().iter().all(|row| row.depth == 0),
            "{}",
            summary.tree()
        );
        assert_eq!(summary.rows().len(), 3);
    }
}
