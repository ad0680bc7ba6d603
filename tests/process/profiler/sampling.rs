//! Sites that are too short to time.

use super::{FORMATS, counts, outline, report, row, traced};
use crate::support::trace::{events, names};
use crate::support::{Build, command};
use std::process::Command;

/// Limits are multiples of what a range costs, so only an optimized build has sites that are far below them.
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
        let scan = |key| row(&flat, "scan")[key].as_u64().unwrap();
        assert!(
            scan("overhead_ns") > 0
                && scan("time_ns") < scan("total_ns")
                && flat["overhead_ns"].as_u64() >= Some(scan("overhead_ns"))
        );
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
