//! The layer, as `capture` sees it. That listens on one thread, so these tests can run in parallel.

use range_core::{nvtx_block, nvtx_mark};
use range_trace::{Capture, Kind, Value, capture};
use std::fmt::{self, Debug};
use std::sync::{Arc, Mutex};
use std::thread;
use tracing::field::Empty;
use tracing::{Dispatch, Level, Subscriber, info, info_span, trace_span};
use tracing_ranges::layer;
use tracing_subscriber::Registry;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

fn seen_with(layer: impl Layer<Registry> + Send + Sync, work: impl FnOnce()) -> Capture {
    let seen = tracing::subscriber::with_default(Registry::default().with(layer), || capture(work));
    assert!(seen.ranges().iter().all(|range| range.is_closed), "{seen}");
    seen
}

fn outline(work: impl FnOnce()) -> String {
    seen_with(layer(), work).to_string()
}

#[test]
fn spans_nest_with_marked_code_and_each_entry_is_a_range() {
    let seen = seen_with(layer(), || {
        let stored = trace_span!("stored");
        nvtx_block!("marked", {
            (0..2).for_each(|_| stored.in_scope(|| stored.in_scope(|| nvtx_mark!("mark"))))
        });
    });
    assert_eq!(seen.names(), ["marked", "stored", "stored", "mark", "stored", "stored", "mark"]);
    assert_eq!(
        Vec::from_iter(seen.ranges().iter().map(|range| range.depth)),
        [0, 1, 2, 3, 1, 2, 3]
    );
}

#[test]
fn fields_keep_their_types_and_later_values_are_added() {
    let seen = seen_with(layer(), || {
        let span = info_span!("span", n = 1_u8, minus = -1, half = 0.5, yes = true, text = "a\0", http.path = ?[1], big = u128::MAX, late = Empty);
        span.in_scope(|| {
            span.record("n", 2_u8);
            thread::scope(|scope| {
                _ = scope.spawn(|| capture(|| _ = span.record("late", "from afar")))
            });
        });
        span.record("yes", false).in_scope(|| {});
    });
    let text = |text: &str| Value::Text(text.into());
    let expected = |is_true| {
        [
            ("n", Value::Unsigned(2)),
            ("minus", Value::Signed(-1)),
            ("half", Value::Float(0.5)),
            ("yes", Value::Bool(is_true)),
            ("text", text("a\u{FFFD}")),
            ("http.path", text("[1]")),
            ("big", Value::Float(u128::MAX as f64)),
            ("late", text("from afar")),
        ]
    };
    assert_eq!(
        [&seen.ranges()[0].fields, &seen.ranges()[1].fields],
        [&expected(true), &expected(false)]
    );
}

#[test]
fn an_event_is_a_mark_with_its_message() {
    let seen = seen_with(layer(), || {
        info!(rows = 3, "loaded {}", "a.csv");
        tracing::event!(name: "tick", Level::TRACE, n = 1);
    });
    assert_eq!(seen.names(), ["loaded a.csv", "tick"]);
    let text = |text: &str| Value::Text(text.into());
    assert_eq!(seen.ranges()[0].kind, Kind::Mark);
    assert_eq!(
        seen.ranges()[0].fields,
        [("rows", Value::Signed(3)), ("level", text("INFO")), ("target", text("layer"))]
    );
}

#[test]
fn a_span_that_exits_early_splits_those_inside_it() {
    let outline = outline(|| {
        let [a, b, c] =
            [info_span!("a").entered(), info_span!("b").entered(), info_span!("c").entered()];
        drop(a);
        nvtx_block!("in b and c", {});
        drop((c, b));
    });
    assert_eq!(outline, "a\n  b\n    c\nb\n  c\n    in b and c\n");
}

#[test]
fn a_span_that_exits_on_another_thread_or_never_ends_on_its_own() {
    let outline = outline(|| {
        let (moved, forgotten) = (info_span!("moved"), info_span!("forgotten"));
        let entered = moved.enter();
        thread::scope(|scope| _ = scope.spawn(move || drop(entered)));
        std::mem::forget(forgotten.enter());
        drop(forgotten);
        info_span!("next").in_scope(|| {});
    });
    assert_eq!(outline, "moved\nforgotten\nnext\n");
}

#[test]
fn a_span_from_before_the_tool_has_ranges_but_no_fields() {
    let other = tracing_subscriber::layer::Identity::new();
    let subscriber = Dispatch::new(Registry::default().with(layer()).with(other));
    let [stored, open] = tracing::dispatcher::with_default(&subscriber, || {
        [info_span!("stored", n = 1), info_span!("open")]
    });
    let entered = open.enter();
    let seen = capture(|| stored.in_scope(|| drop(entered)));
    assert_eq!(seen.to_string(), "stored\n");
}

#[test]
fn whole_life_is_one_range_with_every_value() {
    let seen = seen_with(layer().whole_life().and_then(layer()), || {
        let span = info_span!("task", id = 7, status = Empty);
        (0..2).for_each(|_| span.in_scope(|| {}));
        span.record("status", "ok");
    });
    assert_eq!(
        Vec::from_iter(seen.ranges().iter().map(|range| range.kind)),
        [Kind::StartEnd, Kind::PushPop, Kind::PushPop]
    );
    assert_eq!(
        seen.ranges()[0].fields,
        [("id", Value::Signed(7)), ("status", Value::Text("ok".into()))]
    );
}

#[test]
fn two_subscribers_on_one_thread_keep_their_spans_apart() {
    let outline = outline(|| {
        let outer = info_span!("outer").entered();
        let inner = tracing::subscriber::with_default(Registry::default().with(layer()), || {
            info_span!("inner").entered()
        });
        assert_eq!(outer.id(), inner.id());
        drop(outer);
        nvtx_mark!("mark");
    });
    assert!(outline.starts_with("outer\n  inner\ninner\n  mark"), "{outline}");
}

#[test]
fn a_value_that_is_endless_or_uses_tracing_is_safe() {
    struct Endless;
    impl Debug for Endless {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            nvtx_mark!("formatting");
            info_span!("formatting", n = 1)
                .in_scope(|| std::iter::repeat("é").try_for_each(|text| f.write_str(text)))
        }
    }
    let seen = seen_with(layer(), || info_span!("span", value = ?Endless).in_scope(|| {}));
    assert_eq!(seen.names(), ["span"]);
    assert_eq!(seen.ranges()[0].fields[0].1, Value::Text("é".repeat(2046) + "…"));
}

#[test]
fn other_layers_get_what_they_would_without_it() {
    struct Names(Arc<Mutex<Vec<&'static str>>>);
    impl<S: Subscriber> Layer<S> for Names {
        fn on_new_span(
            &self,
            span: &tracing::span::Attributes<'_>,
            _: &tracing::Id,
            _: Context<'_, S>,
        ) {
            self.0.lock().unwrap().push(span.metadata().name());
        }
    }
    let names = Arc::default();
    let both = Names(Arc::clone(&names)).with_filter(LevelFilter::INFO).and_then(layer());
    let work = || trace_span!("trace").in_scope(|| info_span!("info").in_scope(|| {}));
    assert_eq!(seen_with(both, work).names(), ["trace", "info"]);
    assert_eq!(*names.lock().unwrap(), ["info"]);
}

#[test]
fn a_worker_that_shares_a_span_does_not_end_its_range_here() {
    let outline = outline(|| {
        let job = info_span!("job");
        let _entered = job.enter();
        thread::scope(|scope| _ = scope.spawn(|| job.in_scope(|| {})));
        info_span!("after").in_scope(|| {});
    });
    assert_eq!(outline, "job\n  after\n");
}
