//! `range-trace merge`.

use super::{MODEL, counts, profiled, range_trace, report, row, traced};
use crate::support::{Run, command, scratch};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

#[test]
fn merging_and_converting_lose_nothing() {
    traced(profiled()("model"), "a.json");
    range_trace("merge a.json -o b.PFTRACE").succeeds();
    range_trace("merge b.PFTRACE -o c.json").succeeds();
    for view in ["--tree", "--threads", "--by dims", "--by huge", "--by status", "--by category"] {
        let [a, b, c] =
            ["a.json", "b.PFTRACE", "c.json"].map(|name| report(&format!("{name} {view}")));
        assert!(a == b && b == c, "{a}\n{b}\n{c}");
    }
}

/// Two ranks as PyTorch writes them, with the same ids. The second begins 1 ms after the first.
fn merged_ranks() -> PathBuf {
    for (file, base, ts) in [
        ("late.json", 1_790_000_001_000_000_000_u64, 500),
        ("early.json", 1_790_000_000_000_000_000, 999_500),
    ] {
        let events = json!([
            { "ph": "X", "name": "kernel", "cat": "kernel", "pid": 0, "tid": 7, "ts": ts + 20, "dur": 60, "args": { "grid": { "x": 1 } } },
            { "ph": "X", "name": "launch", "cat": "cpu_op", "pid": 9, "tid": 9, "ts": ts, "dur": 10, "cname": "good" },
            { "ph": "s", "name": "ac2g", "cat": "ac2g", "id": 1, "pid": 9, "tid": 9, "ts": ts },
            { "ph": "f", "name": "ac2g", "cat": "ac2g", "id": 1, "bp": "e", "pid": 0, "tid": 7, "ts": ts + 20 },
            { "ph": "M", "name": "process_labels", "pid": "Spans", "tid": 0, "args": { "labels": "GPU 0" } },
        ]);
        let text = format!(
            r#"{{"rank": "{file}", "traceEvents": {events}, "baseTimeNanoseconds": {base}}}"#
        );
        fs::write(scratch(file), text).unwrap();
    }
    let merged = scratch("merged.json");
    assert_eq!(range_trace("merge late.json early.json -o merged.json").succeeds().err, "");
    merged
}

#[test]
fn another_tools_events_keep_their_keys_and_their_place_in_time() {
    let events: Vec<Value> = serde_json::from_slice(&fs::read(merged_ranks()).unwrap()).unwrap();
    let all = |name: &str, key: &str| {
        Value::from_iter(
            events.iter().filter(|event| event["name"] == name).map(|event| event[key].clone()),
        )
    };
    assert_eq!(all("launch", "ts"), json!([0.0, 1000.0]));
    assert_eq!(all("launch", "pid"), json!([9, 10_000_009]));
    assert_eq!(all("launch", "cname"), json!(["good", "good"]));
    assert_eq!(all("kernel", "args")[1], json!({ "grid": { "x": 1 } }));
    assert_eq!(all("process_labels", "args")[1]["labels"], "GPU 0");
    assert_eq!(
        all("range_trace_header", "args"),
        json!([{ "rank": "early.json" }, { "rank": "late.json" }])
    );
    let flows = all("ac2g", "id");
    assert!(flows[0] == flows[1] && flows[1] != flows[2] && flows[2] == flows[3], "{flows}");
    assert_eq!(report("merged.json")["wall_ns"], 1_080_000);

    let warning = range_trace("merge late.json -o merged.pftrace").succeeds().err;
    assert!(warning.contains("only a JSON output keeps its 2 flows"), "{warning}");
    assert_eq!(report("merged.pftrace"), report("late.json"));
}

#[test]
fn ours_and_another_tools_merge_again_and_again() {
    merged_ranks();
    traced(profiled()("model"), "own.pftrace");
    let own = report("own.pftrace");
    range_trace("merge own.pftrace merged.json -o both.json").succeeds();
    range_trace("merge both.json -o again.json.gz").succeeds();
    for merged in ["both.json", "again.json.gz"].map(report) {
        assert_eq!(counts(&merged).len(), MODEL.len() + 2);
        assert_eq!(row(&merged, "model"), row(&own, "model"));
        assert_eq!(row(&merged, "kernel")["total_ns"], 120_000);
    }
}

mod perfetto {
    use super::*;
    use crate::support::perfetto::query;

    #[test]
    #[ignore = "needs Perfetto"]
    fn draws_each_ranks_own_flows() {
        let sql = "SELECT a.name || ' to ' || b.name || ' after ' || (b.ts - a.ts) FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in";
        assert_eq!(query(&merged_ranks(), [sql])[0], ["launch to kernel after 20000"; 2]);
    }

    #[test]
    #[ignore = "needs Perfetto"]
    fn opens_packed_files() {
        let profiled = profiled();
        for name in ["model.json.gz", "model.pftrace.gz"] {
            let sql = "SELECT '' || count(*) FROM slice WHERE name = 'step'";
            assert_eq!(query(&traced(profiled("model"), name), [sql])[0], ["1000"]);
        }
    }
}

#[test]
fn thousands_of_ranks_need_few_descriptors() {
    let file = traced(profiled()("flood=2"), "one.pftrace");
    let ranks = Vec::from_iter((0..3000).map(|rank| format!("rank-{rank}.pftrace")));
    ranks.iter().for_each(|rank| fs::hard_link(&file, scratch(rank)).unwrap());
    for arguments in ["merge -o all.pftrace", "report"] {
        let own = range_trace(arguments);
        let mut limited = command("sh");
        limited
            .args(["-c", "ulimit -n 64; exec \"$@\"", "sh"])
            .arg(own.get_program())
            .args(own.get_args());
        limited.args(&ranks).current_dir(own.get_current_dir().unwrap()).succeeds();
    }
    let all = report("all.pftrace --processes");
    assert_eq!([&row(&all, "tiny")["calls"], &row(&all, "tiny")["processes"]], [6000, 3000]);
}

#[test]
fn a_live_recording_is_never_written_over() {
    traced(profiled()("model"), "done.json");
    let recording = range_trace::record(scratch("live.json")).unwrap();
    let error = range_trace("merge done.json -o live.json").ends(false).err;
    assert!(error.contains("another recording is writing it"), "{error}");
    recording.finish().unwrap();
    assert_eq!(report("live.json")["rows"], json!([]));
    range_trace("merge done.json -o live.json").succeeds();
}

#[test]
fn two_recordings_with_one_process_id_may_be_joined_by_hand() {
    let text = fs::read_to_string(traced(profiled()("model"), "once.json")).unwrap();
    let events: Vec<Value> = serde_json::from_str(&text).unwrap();
    fs::write(scratch("twice.json"), json!([&events[..], &events].concat()).to_string()).unwrap();
    assert_eq!(row(&report("twice.json"), "step")["calls"], 2000);
}

/// Runs `script` in a shell, in which `$0` is the command.
fn in_shell(script: &str) -> std::process::Command {
    let (program, mut shell) = (range_trace(""), command("sh"));
    shell.current_dir(program.get_current_dir().unwrap());
    shell.args(["-c", script]).arg(program.get_args().last().unwrap());
    shell
}

#[test]
fn a_compressed_pipe_that_is_cut_short_gives_the_events_that_it_has() {
    super::write_ranges("long.json", (0..20_000).map(|at| ("step", at * 7919, 1)));
    let script = r#"gzip -c long.json | head -c 40000 | "$0" merge /dev/stdin -o part.json"#;
    assert!(in_shell(script).succeeds().err.contains("cut short"));
    assert!((1000..20_000).contains(&row(&report("part.json"), "step")["calls"].as_u64().unwrap()));
}

#[test]
fn a_limit_on_the_size_of_files_is_an_error_that_leaves_nothing() {
    super::write_ranges("large.json", (0..20_000).map(|at| ("step", at * 2, 1)));
    let script =
        r#"ulimit -f 8; "$0" merge large.json -o small.json; echo $?; ls -A | grep -c small; true"#;
    let printed = in_shell(script).succeeds();
    assert!(printed.out == "2\n0\n" && printed.err.contains("too large"), "{}", printed.err);
}
