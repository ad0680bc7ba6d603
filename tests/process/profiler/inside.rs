//! CPU time, hot spots and allocations inside each range.

use super::{FORMATS, range_trace, report, row, traced};
use crate::support::perfetto::query;
use crate::support::{Build, Run, command, scratch};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;

fn with_debug_info() -> PathBuf {
    Build::release("trace").flag("-Cdebuginfo=limited").flag("-Cstrip=none").program("inside")
}

fn runner(program: PathBuf) -> impl Fn(&str) -> Command {
    move |arguments| {
        let mut command = command(&program);
        command.args(arguments.split(' '));
        command
    }
}

pub fn inside() -> impl Fn(&str) -> Command {
    runner(with_debug_info())
}

/// The program has used this much by its own CPU clock.
#[track_caller]
fn assert_cpu(nanos: &Value, millis: f64) {
    let found = nanos.as_f64().unwrap() / 1e6;
    assert!((found - millis).abs() < millis / 10.0, "{found} ms for {millis}");
}

fn overview(mut program: Command) -> String {
    program.env("NVTX_RANGE_REPORT", "1").succeeds().err
}

#[test]
fn work_is_told_from_waiting_and_hot_spots_name_the_function_and_the_line() {
    let inside = inside();
    let source = std::fs::read_to_string(Build::source("inside")).unwrap();
    let hot_line = 1 + source.lines().position(|line| line.ends_with("the hot line")).unwrap();
    for name in FORMATS.map(|format| format!("work.{format}")) {
        traced(inside("work"), &name);
        let flat = report(&name);
        let [all, compute, sleep, kernel] =
            ["all", "compute", "sleep", "kernel"].map(|name| row(&flat, name));
        assert_cpu(&all["cpu_ns"], 600.0);
        assert_cpu(&compute["cpu_self_ns"], 400.0);
        assert_cpu(&kernel["cpu_self_ns"], 200.0);
        assert!(sleep["cpu_ns"].as_u64() < Some(10_000_000) && sleep["cpu_ns"].is_u64(), "{sleep}");
        assert!(sleep["blocked_ns"].as_u64() > Some(190_000_000), "{sleep}");
        assert_cpu(&row(&report(&format!("{name} --by kind")), "kind = sums")["cpu_ns"], 400.0);

        let spots = report(&format!("{name} --hot-spots"));
        let [first, second] = [0, 1].map(|at| &spots["rows"][at]);
        assert!(first["name"] == "inside::churn" && first["range"] == "compute", "{spots}");
        assert!(
            first["file"].as_str().unwrap().ends_with("inside.rs") && first["library"].is_null()
        );
        assert!([hot_line - 1, hot_line].contains(&(first["line"].as_u64().unwrap() as usize)));
        assert!(second["library"] == "libc.so.6" && second["range"] == "kernel", "{second}");
        assert_cpu(&first["cpu_ns"], 400.0);

        let printed =
            |options: &str| range_trace(&format!("report {name} {options}")).succeeds().out;
        assert!(printed("--hot-spots --format folded").contains("all;compute;inside::churn "));
        assert!(
            printed("--hot-spots --format csv")
                .starts_with("name,file,line,library,range,cpu_ns\ninside::churn,")
        );
        let stack = format!("all;compute {}\n", compute["cpu_self_ns"]);
        assert!(printed("--format folded --measure cpu").contains(&stack));

        let copy = if name.ends_with("json") { "copy.pftrace" } else { "copy.json" };
        range_trace(&format!("merge {name} -o {copy}")).succeeds();
        assert_eq!(report(&format!("{copy} --hot-spots"))["rows"], spots["rows"]);
    }
}

#[test]
#[ignore = "needs node and Perfetto"]
fn perfetto_shows_each_sample_under_its_ranges() {
    let inside = inside();
    for (name, table) in
        [("shown.json", "cpu_profile_stack_sample"), ("shown.pftrace", "perf_sample")]
    {
        let callers = format!(
            "SELECT above.name || ' ' || (count(*) > 20) FROM {table} JOIN stack_profile_callsite own ON own.id = callsite_id
             JOIN stack_profile_frame frame ON frame.id = own.frame_id
             JOIN stack_profile_callsite parent ON parent.id = own.parent_id
             JOIN stack_profile_frame above ON above.id = parent.frame_id
             JOIN slice ON slice.name = 'compute' AND {table}.ts BETWEEN slice.ts AND slice.ts + dur
             WHERE frame.name = 'inside::churn' GROUP BY above.name"
        );
        assert_eq!(query(&traced(inside("work"), name), [&callers]), [["compute 1"]], "{name}");
    }
}

#[test]
fn the_overview_leads_with_the_work_and_fits_a_screen() {
    let printed = overview(inside()("work"));
    let lines = Vec::from_iter(printed.lines().skip_while(|line| *line != "where the time went:"));
    assert!(lines[2].contains("  compute  ") && lines[3].contains("in inside::churn"), "{printed}");
    assert!(lines.iter().all(|line| line.chars().count() <= 120) && lines.len() < 30, "{printed}");
    assert!(printed.contains("the call tree:") && !printed.contains('\x1B'), "{printed}");
}

#[test]
fn a_terminal_gets_colour_unless_it_is_refused() {
    let program = with_debug_info();
    let has_colour = |refusal: &str| {
        let mut terminal = command("script");
        terminal.args(["--quiet", "--return", "/dev/null", "--command"]);
        terminal.arg(format!("'{}' resets-signals", program.display()));
        terminal.envs([("NVTX_RANGE_REPORT", "1"), ("TERM", "xterm"), ("NO_COLOR", refusal)]);
        let printed = terminal.succeeds().out;
        assert!(printed.contains("where the time went:"), "{printed}");
        printed.contains("\x1B[1m")
    };
    assert_eq!(["", "1"].map(has_colour), [true, false]);
}

#[test]
fn without_debug_information_the_report_says_what_to_set() {
    let printed = overview(runner(Build::release("trace").program("inside"))("work"));
    assert!(printed.contains("set `debug = \"limited\"`"), "{printed}");
    assert!(!overview(inside()("work")).contains("set `debug"));
}

#[test]
fn the_time_of_many_threads_adds_up_and_a_lack_of_cores_is_named() {
    let mut one_core = command("taskset");
    one_core.args(["--cpu-list", "0"]).arg(with_debug_info()).arg("threads");
    traced(one_core, "threads.pftrace");
    assert_cpu(&row(&report("threads.pftrace"), "long")["cpu_ns"], 1200.0);
    let printed = range_trace("report threads.pftrace").succeeds().out;
    assert!(printed.contains("for a core, which shows as blocked"), "{printed}");
}

#[test]
fn a_thread_with_no_range_is_found() {
    traced(inside()("no-range"), "foreign.json");
    let spots = report("foreign.json --hot-spots");
    let first = &spots["rows"][0];
    assert!(first["name"] == "inside::churn" && first["range"].is_null(), "{spots}");
    assert_cpu(&spots["outside_cpu_ns"], 500.0);
}

#[test]
fn a_thread_that_blocks_signals_does_not_pass_for_blocked() {
    let inside = inside();
    for (case, millis) in [("blocks-signals", 1000), ("polls-unblocked", 800)] {
        let printed = inside(case).env("NVTX_RANGE_TRACE", scratch("deaf.pftrace")).succeeds().out;
        assert!(["", "0\n", "1\n"].contains(&&*printed), "{printed} calls were interrupted");
        let cpu = row(&report("deaf.pftrace"), "deaf")["cpu_ns"].as_u64().unwrap() / 1_000_000;
        assert!((millis - 300..millis + 50).contains(&cpu), "{case}: {cpu}");
    }
}

#[test]
fn samples_in_step_with_the_program_are_not_trusted() {
    let mut events = Vec::from([
        json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "os_pid": 1, "revision": 3 } }),
        json!({ "ph": "M", "name": "range_trace_cpu_sampled 4000000", "pid": 1, "ts": 0 }),
    ]);
    // Each cycle of 4 ms has 1 ms of `short`, which gets every sample, and then 2 ms of `long`.
    for start in (0..500).map(|cycle| cycle * 4000) {
        let sample = json!({ "cpu sample ns": 3_000_000, "code id": 1, "domain": "range-trace" });
        let cycle = [
            ("B", "short", 0),
            ("M", "range_trace_note", 500),
            ("E", "short", 1000),
            ("B", "long", 1000),
            ("E", "long", 3000),
        ];
        events.extend(cycle.map(|(ph, name, ts)| {
            let args = if ph == "M" { &sample } else { &json!({}) };
            json!({ "ph": ph, "name": name, "range": "usage", "pid": 1, "tid": 1, "ts": start + ts, "args": args })
        }));
    }
    std::fs::write(scratch("aliased.json"), Value::from(events).to_string()).unwrap();
    let printed = range_trace("report aliased.json --overview").succeeds().out;
    assert!(
        printed.lines().nth(2).unwrap().ends_with("  long") && printed.contains("in step"),
        "{printed}"
    );
    assert!(row(&report("aliased.json"), "long")["blocked_ns"].is_null());
}

#[test]
fn the_program_sees_no_difference() {
    let inside = inside();
    let run = |case| inside(case).env("NVTX_RANGE_REPORT", "1").succeeds();
    assert_eq!(run("sleeps").out, "0\n");
    assert!(run("small-stack").err.contains("CPU time: "));
    run("resets-signals");
    run("worker-exits");
    inside("worker-records").succeeds();
    assert!(["0\n", "1\n"].contains(&&*run("own-sigurg").out));

    let own = run("own-sigprof");
    assert_eq!(own.out, "0 true\n");
    assert!(own.err.contains("has its own handler for SIGPROF") && !own.err.contains("cpu self"));
}

#[test]
fn switched_off_there_is_no_cpu_time() {
    let inside = inside();
    for value in ["off", " OFF\r", "0"] {
        let mut program = inside("small-stack");
        program.env("NVTX_RANGE_CPU", value);
        traced(program, "off.json");
        let flat = report("off.json");
        assert!(flat["cpu_ns"].is_null() && row(&flat, "cramped")["cpu_ns"].is_null(), "{flat}");
    }
    let error = range_trace("report off.json --hot-spots").ends(false).err;
    assert!(error.contains("has no CPU samples"), "{error}");
}

#[test]
fn stats_has_only_the_cpu_time_since_it_began() {
    let printed = inside()("stats").succeeds().out;
    assert_eq!(printed.lines().count(), 2);
    for line in printed.lines() {
        let (millis, rest) = line.split_once(' ').unwrap();
        assert_cpu(&(millis.parse::<u64>().unwrap() * 1_000_000).into(), 200.0);
        assert_eq!(rest, "inside::churn true");
    }
}

#[test]
fn allocations_are_exact_in_every_kind_of_range() {
    let inside = inside();
    for name in FORMATS.map(|format| format!("allocates.{format}")) {
        traced(inside("allocates"), &name);
        let of = |report: &Value, name| {
            ["allocations", "allocated_bytes"].map(|key| row(report, name)[key].as_u64().unwrap())
        };
        let flat = report(&name);
        assert_eq!(row(&flat, "tiny")["is_estimated"], true);
        assert_eq!(
            ["tiny", "outer", "step 1", "step 2", "none", "winner", "loser"]
                .map(|name| of(&flat, name)),
            [[200_000, 600_000], [2, 1100], [1, 50], [2, 100], [0, 0], [3, 30], [3, 30]]
        );
        assert_eq!(of(&report(&format!("{name} --by step")), "step = 2"), [2, 100]);
        let folded = range_trace(&format!("report {name} --format folded --measure allocations"));
        assert!({ folded }.succeeds().out.contains("outer;tiny 200000\n"));
    }
}

#[test]
fn the_losing_arm_of_a_select_does_not_lead_the_waiting() {
    let printed = overview(inside()("allocates"));
    let rows = Vec::from_iter(printed.split("the most waiting:\n").nth(1).unwrap().lines());
    assert!(rows[1].contains("  winner  ") && rows[2].contains("loser (cancelled)"), "{printed}");
}

#[test]
fn exact_measures_need_one_run_on_each_side() {
    let inside = inside();
    for (name, calls) in [("old", 50_000), ("same", 50_000), ("more", 50_001)] {
        traced(inside(&format!("allocates {calls}")), &format!("{name}.pftrace"));
    }
    for measure in ["calls", "allocations"] {
        let diff = |new| {
            range_trace(&format!("diff old.pftrace {new} --measure {measure} --fail-above 0"))
        };
        diff("same.pftrace").succeeds();
        let printed = diff("more.pftrace").ends(false).out;
        assert!(printed.lines().nth(1).unwrap().ends_with("  tiny (too many)"), "{printed}");
        assert!(printed.ends_with("\n1 of these grew by more than 0%\n"), "{printed}");
    }
    super::write_ranges("foreign.json", [("tiny", 0, 5)]);
    let error = range_trace("diff old.pftrace foreign.json --measure allocations").ends(false).err;
    assert!(error.contains("foreign.json has no allocations"), "{error}");
}
