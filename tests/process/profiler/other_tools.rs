//! The command, on Chrome JSON as other tools write it.

use super::{outline, range_trace, report, row};
use crate::support::{Run, scratch};
use serde_json::{Value, json};

fn report_of(events: Value, view: &str) -> Value {
    std::fs::write(
        scratch("other.json"),
        json!({ "schema": [1], "traceEvents": events, "unit": "ms" }).to_string(),
    )
    .unwrap();
    report(&format!("other.json {view}"))
}

fn whole(name: &str, ts: f64, dur: f64) -> Value {
    json!({ "ph": "X", "name": name, "cat": "op", "pid": "host", "tid": "stream 7", "ts": ts, "dur": dur })
}

#[test]
fn whole_events_nest_in_whatever_order_they_come() {
    let at = 1.7e15;
    let named = json!({ "ph": "M", "name": "process_name", "pid": "host", "tid": 0, "args": { "name": "python" } });
    let events = json!([
        named,
        whole("inner", at + 10.0, 30.0),
        whole("last", at + 60.0, 40.5),
        whole("same", at, 100.0),
        whole("outer", at, 100.0),
        whole("next", at + 99.5, 20.0)
    ]);
    let tree = report_of(events.clone(), "--tree");
    assert_eq!(outline(&tree), ["outer 1", "  same 1", "    last 1", "    inner 1", "next 1"]);
    assert_eq!([&row(&tree, "inner")["total_ns"], &tree["wall_ns"]], [30_000, 119_500]);
    assert_eq!(outline(&report_of(events.clone(), "--threads --top 1")), ["stream 7 5"]);
    assert_eq!(outline(&report_of(events, "--by category --top 1")), ["category = op 5"]);
}

#[test]
fn ranges_that_overlap_keep_their_times() {
    let part = |ph, id, ts| json!({ "ph": ph, "name": "fetch", "cat": "net", "id": id, "pid": 1, "tid": ts, "ts": ts });
    let events = json!([
        whole("a", 0.0, 50.0),
        whole("b", 20.0, 60.0),
        part("e", "0x1", 30),
        part("b", "0x1", 0),
        part("b", "0x2", 5),
        part("e", "0x2", 45)
    ]);
    let flat = report_of(events, "");
    assert_eq!(
        ["a", "b", "fetch"].map(|name| &row(&flat, name)["total_ns"]),
        [50_000, 60_000, 70_000]
    );
}

#[test]
fn ends_need_no_name_and_counters_have_series() {
    let events = json!([
        { "ph": "E", "ts": "9", "args": { "shape": [2, 3] } },
        { "ph": "B", "name": "step", "ts": -1 },
        { "ph": "B", "name": "never ends", "ts": 10 },
        { "ph": "s", "name": "flow", "ts": 11, "id": 1 },
        { "ph": "C", "name": "memory", "ts": 12, "args": { "used": 5 } },
    ]);
    let shapes = report_of(events, "--by shape");
    assert_eq!(outline(&shapes), ["shape = [2, 3] 1", "  step 1"]);
    assert_eq!([&row(&shapes, "step")["total_ns"], &shapes["unfinished"]], [10_000, 1]);
    assert_eq!(shapes["counters"][0]["name"], "memory used");
}

#[test]
fn a_merge_keeps_the_times_of_a_process_that_began_before_a_lower_one() {
    let range =
        |name, pid, ts| json!({ "ph": "X", "name": name, "pid": pid, "ts": ts, "dur": 2000 });
    let before = report_of(json!([range("late", 1, 5000), range("early", 2, 0)]), "");
    range_trace("merge other.json -o merged.json").succeeds();
    assert_eq!(report("merged.json"), before);
}
