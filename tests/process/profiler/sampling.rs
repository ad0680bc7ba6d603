//! Paths that are too short to time.

use super::{FORMATS, counts, outline, range_trace, report, row, traced};
use crate::support::trace::{events, names};
use crate::support::{Build, Run, command, scratch};
use std::process::Command;

/// Only an optimized build has calls that are far below the limit.
fn sampled() -> impl Fn(&str) -> Command {
    let program = Build::release("trace").program("sampled");
    move |case| {
        let mut command = command(&program);
        command.arg(case);
        command
    }
}

#[test]
fn calls_and_payloads_are_exact_and_most_are_off_the_timeline() {
    let sampled = sampled();
    for name in FORMATS.map(|format| format!("flood.{format}")) {
        let file = traced(sampled("flood"), &name);
        let flat = report(&name);
        assert_eq!(counts(&flat), ["bytes 300000", "len 3000000", "scan 3", "solve 1"]);
        assert_eq!(row(&flat, "bytes")["payload_sum"], 2_100_000.0);
        assert_eq!(
            ["len", "bytes", "scan", "solve"].map(|name| &row(&flat, name)["is_estimated"]),
            [true, true, false, false]
        );
        assert!(outline(&report(&format!("{name} --tree"))).contains(&"  len 3000000".into()));
        let [scan, len] = ["scan", "len"].map(|name| row(&flat, name));
        assert!(scan["time_ns"] == scan["total_ns"], "{flat}");
        assert!(len["p50_ns"].is_null() && len["p99_ns"].is_null() && scan["p50_ns"].is_u64());
        assert!(name.ends_with("pftrace") || names(&events(&file)).len() < 330_000);
    }
}

#[test]
fn the_throttle_off_records_every_call() {
    for value in ["off", " OFF\r", "0"] {
        let mut program = sampled()("few");
        program.env("NVTX_RANGE_THROTTLE", value);
        assert_eq!(names(&events(&traced(program, "all.json"))).len(), 20_000);
        assert_eq!(row(&report("all.json"), "len")["is_estimated"], false);
    }
}

#[test]
fn a_site_comes_back_when_it_turns_slow() {
    traced(sampled()("turns slow"), "slow.pftrace");
    let op = &report("slow.pftrace")["rows"][0];
    // It slept for 1,000 ms in all, and a sleep is never short.
    assert!(
        op["calls"] == 1_000_200
            && op["time_ns"].as_u64() > Some(800_000_000)
            && op["max_ns"].as_u64() >= Some(5_000_000),
        "{op}"
    );
}

#[test]
fn one_slow_call_among_short_ones_is_seen() {
    traced(sampled()("one slow"), "slow.pftrace");
    let op = &report("slow.pftrace")["rows"][0];
    assert!(op["calls"] == 2_000_001 && op["max_ns"].as_u64() > Some(500_000_000), "{op}");
}

#[test]
fn a_slow_range_inside_a_counted_call_is_exact_and_in_its_place() {
    traced(sampled()("rare child"), "rare.json");
    let tree = report("rare.json --tree");
    let [get, load] = ["get", "load"].map(|name| row(&tree, name));
    assert!(get["is_estimated"] == true && load["is_estimated"] == false, "{tree}");
    assert!(
        load["calls"] == 20 && load["depth"] == 1 && load["time_ns"].as_u64() >= Some(20_000_000),
        "{tree}"
    );
}

#[test]
fn the_tree_has_only_the_paths_that_ran() {
    for name in FORMATS.map(|format| format!("nested.{format}")) {
        traced(sampled()("nested"), &name);
        range_trace(&format!("merge {name} -o copy.{name}")).succeeds();
        for name in [format!("copy.{name}"), name] {
            let paths = ["main 1", "  outer 200000", "    mid 600000", "      len 600000"];
            assert_eq!(outline(&report(&format!("{name} --tree"))), paths);
        }
    }
}

#[test]
fn counted_calls_go_under_the_name_that_their_caller_had() {
    traced(sampled()("named"), "named.pftrace");
    let mut pairs =
        Vec::from_iter(outline(&report("named.pftrace --tree")).chunks(2).map(<[_]>::concat));
    pairs.sort();
    assert_eq!(pairs, ["layer 0 2  len 120000", "layer 1 1  len 7", "layer 2 1  len 300000"]);
}

#[test]
fn calls_that_are_too_deep_for_the_tree_are_still_exact() {
    traced(sampled()("deep"), "deep.pftrace");
    assert_eq!(counts(&report("deep.pftrace --top 1000")), ["ping 402000", "pong 400000"]);
    let tree = outline(&report("deep.pftrace --tree --top 1000"));
    assert_eq!(tree.iter().filter(|row| row.ends_with(" 2000")).count(), 128, "{tree:?}");
    assert_eq!(tree.len(), 131, "{tree:?}");
}

#[test]
fn ranges_that_end_out_of_order_keep_their_own_times_and_the_report_says_so() {
    traced(sampled()("out of order"), "order.pftrace");
    let flat = report("order.pftrace");
    assert_eq!(counts(&flat), ["first 1", "op 2000000", "second 1"]);
    let [first, second] = ["first", "second"].map(|name| row(&flat, name)["self_ns"].as_u64());
    assert!(first < second && second >= Some(50_000_000) && flat["out_of_order"] == 1, "{flat}");
    assert!(
        range_trace("report order.pftrace").succeeds().out.contains("1 ranges ended out of order")
    );
}

#[test]
fn a_path_with_too_few_samples_shows_no_time() {
    let events = [
        r#"{"ph":"M","name":"process_name","ts":0,"pid":1,"tid":0,"args":{"revision":2,"os_pid":1}}"#,
        r#"{"ph":"M","name":"range_trace_note","range":"few","ts":9,"pid":1,"tid":1,"args":{"path id":1,"untimed calls":500,"sampled ns":312345,"sampling error ns":312345}}"#,
        r#"{"ph":"M","name":"range_trace_note","range":"more","ts":9,"pid":1,"tid":1,"args":{"path id":2,"untimed calls":500,"sampled ns":7654321,"sampling error ns":1500000}}"#,
        r#"{"ph":"M","name":"range_trace_finish","ts":10000,"pid":1,"tid":0}"#,
    ];
    std::fs::write(scratch("few.json"), format!("[\n{}\n]\n", events.join(",\n"))).unwrap();
    let printed = range_trace("report few.json").succeeds().out;
    let rows = Vec::from_iter(
        printed
            .lines()
            .skip(1)
            .take(2)
            .map(|line| Vec::from_iter(line.split_whitespace()).join(" ")),
    );
    assert_eq!(
        rows,
        [
            "500 8 ms 77% 8 ms 15 µs - - 15.3 µs more (estimated)",
            "500 - - - - - - 624 ns few (too few samples)"
        ]
    );
    let few = row(&report("few.json"), "few").clone();
    assert!(
        ["time_ns", "self_ns", "mean_ns", "total_ns"].iter().all(|key| few[key].is_null()),
        "{few}"
    );
}

/// The program measures its own time, so load on the machine moves both figures alike.
#[test]
fn sampled_times_are_within_15_percent_of_the_programs_own_clock() {
    let program = Build::release("trace").program("kinds");
    for case in ["rare", "periodic", "blocked", "one caller", "long call", "recursion", "threads"] {
        let mut program = command(&program);
        let printed =
            program.arg(case).env("NVTX_RANGE_TRACE", scratch("kinds.pftrace")).succeeds();
        let flat = report("kinds.pftrace");
        let (row, truth) = (row(&flat, "truth"), printed.out.trim().parse::<f64>().unwrap());
        let ratio = row["self_ns"].as_f64().unwrap() / truth;
        assert!(
            (0.85..=1.15).contains(&ratio) && row["is_estimated"] == true,
            "{case}: {ratio} {row}"
        );
    }
}

#[test]
fn a_counted_caller_keeps_its_place_when_ranges_inside_it_end_out_of_order() {
    traced(sampled()("guards swapped"), "swapped.json");
    let tree = report("swapped.json --tree");
    assert_eq!(counts(&tree), ["    y 1", "  len 1", "  x 1", "caller 100000"]);
    assert_eq!(tree["out_of_order"], 1);
}

#[test]
fn samples_never_give_a_range_or_a_thread_more_time_than_it_had() {
    let note = |path| {
        format!(
            r#"{{"ph":"M","name":"range_trace_note","range":"{path}","ts":9000,"pid":1,"tid":1,"args":{{"path id":1,"untimed calls":9,"sampled ns":50000000}}}}"#
        )
    };
    let events = [
        r#"{"ph":"M","name":"process_name","ts":0,"pid":1,"tid":0,"args":{"revision":2,"os_pid":1}}"#,
        r#"{"ph":"B","name":"timed","ts":2000,"pid":1,"tid":1}"#,
        &note("inside"),
        r#"{"ph":"E","name":"timed","ts":9000,"pid":1,"tid":1}"#,
        &note("outside"),
        r#"{"ph":"M","name":"range_trace_finish","ts":10000,"pid":1,"tid":0}"#,
    ];
    std::fs::write(scratch("much.json"), format!("[\n{}\n]\n", events.join(",\n"))).unwrap();
    let flat = report("much.json");
    let times = ["timed", "inside", "outside"].map(|name| row(&flat, name)["time_ns"].as_u64());
    assert_eq!(times, [7_000_000, 7_000_000, 3_000_000].map(Some));
}
