use super::{FORMATS, MODEL, counts, outline, profiled, range_trace, report, row, traced};
use crate::support::{ROOT, Run, scratch};
use serde_json::json;
use std::fs;
use std::path::Path;

#[test]
fn both_formats_give_every_view() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("model.{format}")) {
        traced(profiled("model"), &name);
        let flat = report(&name);
        assert_eq!(counts(&flat), MODEL);
        let [model, layer, recurse] = ["model", "layer 2", "recurse"].map(|name| row(&flat, name));
        assert!(layer["p50_ns"].as_u64() >= Some(60_000_000) && layer["payload_sum"] == 100.0);
        assert!(model["time_ns"].as_u64() < flat["wall_ns"].as_u64());
        assert!(
            recurse["time_ns"].as_u64() <= recurse["max_ns"].as_u64()
                && recurse["total_ns"].as_u64() > recurse["max_ns"].as_u64()
        );
        assert!(
            row(&flat, "request")["self_ns"].is_null() && row(&flat, "matmul")["domain"] == "gpu"
        );
        let queue = json!({ "name": "queue", "domain": "server", "samples": 3, "min": 1.0, "mean": 3.0, "max": 5.0, "last": 3.0 });
        assert_eq!(flat["counters"][0], queue);

        let view = |options| outline(&report(&format!("{name} {options}")));
        assert_eq!(view("--tree --top 3"), ["model 1", "  layer 2 1", "    matmul 1"]);
        assert_eq!(view("--by Shape --top 2"), ["shape = [2, 2] 1", "  layer 2 1"]);
        assert_eq!(view("--by category --top 2"), ["category = forward 4", "  layer 2 1"]);
        assert_eq!(view("--by domain"), ["domain = own 1", "  typed 1"]);
        assert_eq!(
            counts(&report(&format!("{name} --by status"))),
            ["  request 1", "  typed 1", "status = done 1", "status = late 1"]
        );
        let threads = view("--threads");
        assert!(
            threads[0].starts_with("main (tid ")
                && threads.iter().any(|row| row.starts_with("a worker with a long name (tid "))
        );

        let folded = range_trace(&format!("report {name} --format FOLDED")).succeeds().out;
        assert!(
            folded.lines().nth(2).unwrap().starts_with("model;layer_2;matmul [gpu] "),
            "{folded}"
        );
        let error = range_trace(&format!("report {name} --by size")).ends(false).err;
        assert!(error.contains("no range has the field \"size\"; try category, dims"), "{error}");
    }
}

#[test]
fn a_file_of_the_first_release_opens_whole() {
    fs::copy(Path::new(ROOT).join("tests/stored/trace-1.json"), scratch("old.json")).unwrap();
    let old = report("old.json --tree");
    assert_eq!(counts(&old), ["  inner 2", "\"a\"\\\n\u{1b}[2J 1", "outer 1"]);
    assert_eq!(
        [&row(&old, "outer")["domain"], &row(&old, "outer")["payload_sum"]],
        [&json!("io"), &json!(-2.0)]
    );
    assert_eq!(outline(&report("old.json --by payload")), ["payload = \"text\" 1", "  outer 1"]);
    assert_eq!(outline(&report("old.json --threads --top 1")), ["main 4"]);
    assert_eq!([&old["is_cut_short"], &old["unfinished"]], [&json!(false), &json!(0)]);
}

#[test]
fn a_file_that_is_cut_anywhere_gives_what_it_has() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("cut.{format}")) {
        let file = traced(profiled("flood=2000"), &name);
        let (whole, mut last) = (fs::read(&file).unwrap(), 0);
        for length in (1..=8).map(|n| whole.len() * n / 9 + n) {
            fs::write(&file, &whole[..length]).unwrap();
            let cut = report(&name);
            let calls = row(&cut, "tiny")["calls"].as_u64().unwrap();
            assert!(
                calls > last && row(&cut, "flood")["calls"] == 1 && cut["unfinished"] != 0,
                "{cut}"
            );
            last = calls;
        }
    }
    assert!(range_trace("report cut.json").succeeds().err.contains("cut.json is cut short"));
}

#[test]
fn a_file_that_an_editor_has_saved_gives_the_same_report() {
    let file = traced(profiled()("model"), "model.json");
    let (text, expected) = (fs::read_to_string(&file).unwrap(), report("model.json"));
    let events: serde_json::Value = serde_json::from_str(&text).unwrap();
    let crlf = format!("\u{FEFF}\r\n{}", text.replace('\n', "\r\n"));
    let utf16 = crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [crlf, format!("{events:#}"), json!({ "traceEvents": events }).to_string()];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        fs::write(&file, saved).unwrap();
        assert_eq!(report("model.json"), expected);
    }
}

#[test]
fn anything_else_is_an_error_that_names_the_file_and_the_cause() {
    for (bytes, cause) in [
        (&b""[..], "it is empty"),
        (b"name,calls\n", "it is neither"),
        (b"\x1F\x8Bnot packed after all", "gzip"),
        (b"{\"name\": \"package\"}", "it has no \"traceEvents\""),
        (b"[1, 2]", "lacks the \"ph\""),
        (b"{\"traceEvents\": 5}", "its events are not an array"),
        (b"[] []", "more after its last bracket"),
        (b"[{\"name\": \"row\"}]", "lacks the \"ph\""),
        (b"[{\"ph\": \"M\"},\n oops]", "`oops` is no JSON"),
        (b"[{\"ph\": \"B\", \"ts\": \"n/a\"}]", "\"n/a\", which is no time"),
    ] {
        fs::write(scratch("bad"), bytes).unwrap();
        let output = range_trace("report bad").output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            error.starts_with("range-trace: cannot read bad: ") && error.contains(cause),
            "{error}"
        );
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
    assert!(
        range_trace("report none.json")
            .ends(false)
            .err
            .contains("cannot read none.json: No such file")
    );
}

#[test]
fn the_command_never_writes_over_what_it_reads() {
    let file = traced(profiled()("model"), "model.json");
    range_trace("report model.json").env("NVTX_RANGE_TRACE", &file).succeeds();
    let error = range_trace("merge model.json -o ./model.json").ends(false).err;
    assert!(error.contains("it is one of the files to merge"), "{error}");
    fs::write(scratch("bad.json"), "[oops]").unwrap();
    range_trace("merge bad.json -o model.json").ends(false);
    assert_eq!(counts(&report("model.json")), MODEL);
}

#[test]
fn more_threads_and_counters_than_a_file_remembers_lose_nothing() {
    traced(profiled()("threads=13000"), "many.pftrace");
    let many = report("many.pftrace");
    assert_eq!(counts(&many), ["between 13000", "thread 13000"]);
    let samples = many["counters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|counter| counter["samples"].as_u64().unwrap());
    assert_eq!((samples.len(), samples.sum::<u64>()), (10_001, 13_000));
}
