//! The command, on Chrome JSON as other tools write it.

use super::{outline, range_trace, report, row};
use crate::support::{Run, scratch};
use serde_json::{Value, json};
use std::process::Command;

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

#[test]
fn odd_files_give_the_numbers_that_perfetto_gives() {
    let part = |ph, name, pid, ts, id: &str| {
        format!(r#"{{"ph":"{ph}","name":"{name}","cat":"c","pid":{pid},"ts":{ts},{id}}}"#)
    };
    let range = |name, ts, dur| format!(r#"{{"ph":"X","name":"{name}","ts":{ts},"dur":{dur}}}"#);
    let [plain, global, local] =
        [r#""id":1"#, r#""id2":{"global":"0x1"}"#, r#""id2":{"local":"0x1"}"#];
    let cases = [
        // Two ranges share an id, and one crosses processes.
        (
            vec![
                part("b", "a", 1, "0", plain),
                part("b", "b", 1, "1", plain),
                part("e", "a", 2, "3", plain),
                part("e", "b", 1, "9", plain),
            ],
            [3000, 8000],
        ),
        (
            vec![
                part("b", "a", 1, "0", global),
                part("e", "a", 2, "4", global),
                part("b", "b", 1, "0", local),
                part("e", "b", 2, "1", local),
                part("e", "b", 1, "2", local),
            ],
            [4000, 2000],
        ),
        // A float has too few digits for these.
        (
            vec![
                part("B", "a", 1, "1790000000000000.100", plain),
                part("E", "a", 1, "1790000000000000.420", plain),
                range("b", "1.79e15", "1e-2"),
            ],
            [320, 10],
        ),
        // They overlap by less than a microsecond, as neighbours and as a child.
        (vec![range("a", "0", "1.0"), range("b", "0.6", "0.9")], [1000, 900]),
        (vec![range("a", "0", "10"), range("b", "5", "5.5")], [10_000, 5500]),
        // A comma after the last event, and a byte that is no UTF-8.
        (
            vec![range("a", "0", "5"), range("?", "5", "1"), range("b", "6", "7"), String::new()],
            [5000, 7000],
        ),
        // Brackets and quotes in a name, and no comma between two events.
        (
            vec![range(r#"]},\"\\"#, "0", "1") + &range("a", "1", "2"), range("b", "3", "4")],
            [2000, 4000],
        ),
    ];
    for (events, totals) in cases {
        let text = format!(r#"{{"traceEvents":[{}]}}"#, events.join(","));
        let bytes = text.bytes().map(|byte| if byte == b'?' { 0xFF } else { byte });
        std::fs::write(scratch("odd.json"), Vec::from_iter(bytes)).unwrap();
        let flat = report("odd.json");
        assert_eq!(["a", "b"].map(|name| &row(&flat, name)["total_ns"]), totals, "{text}");
    }
}

#[test]
fn a_malformed_event_is_counted_and_costs_no_other() {
    let odd = [
        json!({ "ph": "i", "name": "note" }),
        json!(7),
        json!({ "ph": "X", "ts": 1 }),
        json!({ "ph": "E", "ts": 2 }),
        json!({ "ph": [] }),
    ];
    let events = Value::from_iter(odd.into_iter().chain([whole("good", 0.0, 5.0)]));
    assert_eq!(outline(&report_of(events, "")), ["good 1"]);
    let warning = range_trace("report other.json").succeeds().err;
    assert!(
        warning.contains(
            r#"skipped 5 of its events; the first because the "ts" of "note" is missing"#
        ),
        "{warning}"
    );
}

#[test]
fn what_python_and_windows_write_beyond_json_is_read_and_merged_as_json() {
    let text = r#"{"traceName": "C:\users", "traceEvents": [
        {"ph": "X", "name": "step", "ts": 0, "dur": 5, "args": {"loss": NaN, "norm": -Infinity}},
        {"ph": "X", "name": "load", "ts": 5, "dur": 2, "args": {"file": "D:\Data"}, "big": 12345678901234567890123}
    ]}"#;
    std::fs::write(scratch("python.json"), text).unwrap();
    assert_eq!(outline(&report("python.json")), ["step 1", "load 1"]);
    assert_eq!(outline(&report("python.json --by loss")), ["loss = NaN 1", "  step 1"]);

    let merged = scratch("strict.json");
    let warnings = range_trace("merge python.json -o strict.json").succeeds().err;
    assert!(!warnings.contains("skipped"), "{warnings}");
    let merged = std::fs::read_to_string(merged).unwrap();
    serde_json::from_str::<Value>(&merged).unwrap();
    for kept in [r#""norm":"-Infinity""#, "12345678901234567890123", r"C:\\users"] {
        assert!(merged.contains(kept), "{kept}: {merged}");
    }
}

#[test]
fn an_event_that_is_no_json_is_counted_and_costs_no_other() {
    for odd in [r#"{"ph": "X", "ts": undefined}"#, r#"{"ph": "i", "name": "a "b" c"}"#, "oops"] {
        let text = format!("[{},{odd},{}]", whole("before", 0.0, 2.0), whole("after", 2.0, 1.0));
        std::fs::write(scratch("broken.json"), text).unwrap();
        assert_eq!(outline(&report("broken.json")), ["before 1", "after 1"]);
        for command in ["report broken.json", "merge broken.json -o mended.json"] {
            let warning = range_trace(command).succeeds().err;
            let expected = format!("skipped 1 of its events; the first because `{odd}` is no JSON");
            assert!(warning.contains(&expected), "{warning}");
        }
    }
}

#[test]
fn many_names_of_threads_do_not_make_a_file_ours() {
    let name = |kind, tid| json!({ "ph": "M", "name": kind, "pid": "host", "tid": tid, "args": { "name": "worker" } });
    let names =
        [name("process_name", 0)].into_iter().chain((1..3000).map(|tid| name("thread_name", tid)));
    let events = names.chain([whole("inner", 1.0, 1.0), whole("outer", 0.0, 5.0)]).collect();
    assert_eq!(outline(&report_of(events, "--tree")), ["outer 1", "  inner 1"]);
}

#[test]
fn the_rows_of_a_gpu_add_no_wall_time() {
    let step = |pid: Value, tid, ts| json!({ "ph": "X", "name": "step", "pid": pid, "tid": tid, "ts": ts, "dur": 90 });
    let flat = report_of(
        json!([
            step(json!(77), 77, 0),
            step(json!(0), 7, 10),
            step(json!(0), 8, 10),
            step(json!("Spans"), 0, 0)
        ]),
        "",
    );
    assert_eq!([&flat["wall_ns"], &row(&flat, "step")["at_once"]], [&json!(100_000), &json!(3.6)]);
}

#[test]
fn the_text_of_the_events_need_not_fit_in_memory() {
    let (count, filler) = (4000, "x".repeat(8000));
    let event = |n: u32| {
        let mut event =
            whole(["even", "odd"][n as usize % 2], f64::from(n * 7 % count) * 10.0, 5.0);
        event["args"] = json!({ "payload": n, "stack": filler });
        event
    };
    std::fs::write(scratch("large.json"), Value::from_iter((0..count).map(event)).to_string())
        .unwrap();
    let range_trace = range_trace("report --format json large.json");
    let limited = || {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -d 24000; exec \"$@\"", "sh"]).arg(range_trace.get_program());
        shell.args(range_trace.get_args()).current_dir(range_trace.get_current_dir().unwrap());
        shell
    };
    let report: Value = serde_json::from_str(&limited().succeeds().out).unwrap();
    assert_eq!(outline(&report), ["even 2000", "odd 2000"]);
    assert_eq!(row(&report, "odd")["payload_sum"], 4e6);

    let error = limited().env("TMPDIR", "/no/such/folder").ends(false).err;
    assert!(error.contains("cannot sort its events in /no/such/folder"), "{error}");
}

#[test]
fn the_args_of_an_end_replace_those_of_its_beginning() {
    let event = |ph, name, ts, args| json!({ "ph": ph, "name": name, "pid": 1, "tid": 1, "ts": ts, "dur": 5, "args": args });
    let events = json!([
        event("B", "outer", 0, json!({ "state": "a" })),
        event("X", "inner", 2, json!({ "state": "a" })),
        event("E", "outer", 20, json!({ "state": "b", "payload": 100 })),
    ]);
    assert_eq!(row(&report_of(events.clone(), ""), "outer")["payload_sum"], 100.0);
    let by_state = report_of(events, "--by state");
    assert_eq!(
        ["a", "b"].map(|state| &row(&by_state, &format!("state = {state}"))["time_ns"]),
        [5000, 20_000]
    );
}
