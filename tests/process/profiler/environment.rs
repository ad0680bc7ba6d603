use super::{FORMATS, MODEL, counts, profiled, range_trace, report, row, traced};
use crate::support::trace::{events, names};
use crate::support::{Build, Run, scratch};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

#[test]
fn the_report_comes_at_exit_and_leads_to_the_slow_layer() {
    let profiled = profiled();
    for value in ["1", " True\r"] {
        let printed = profiled("model exit").env("NVTX_RANGE_REPORT", value).succeeds().err;
        let mut tree = printed.lines().skip_while(|line| *line != "the call tree:").skip(1);
        let column = tree.next().unwrap().len() - "range".len();
        let first =
            Vec::from_iter(tree.take(3).map(|line| String::from_iter(line.chars().skip(column))));
        assert!(
            first[0] == "model" && first[1].starts_with("  layer 2 (payload 100, "),
            "{printed}"
        );
        assert_eq!(first[2], "    matmul [gpu]");
        assert!(
            printed.contains("        3        1        3        5        3  queue [server]"),
            "{printed}"
        );
        assert!(printed.contains("1 of these were still open"), "{printed}");
    }
    for value in ["", "0", "Off"] {
        assert_eq!(profiled("model").env("NVTX_RANGE_REPORT", value).succeeds().err, "");
    }
    let warning = profiled("").env("NVTX_RANGE_REPORT", "tree").succeeds().err;
    assert_eq!(warning, "range-core: ignoring NVTX_RANGE_REPORT=\"tree\": write 1 or 0\n");
}

#[test]
fn a_file_has_the_open_ranges_and_odd_values_that_the_report_at_exit_has() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("odd.{format}")) {
        let mut program = profiled("odd exit");
        program.env("NVTX_RANGE_TRACE", scratch(&name)).env("NVTX_RANGE_REPORT", "1");
        let at_exit = program.succeeds().err;
        for printed in [at_exit, range_trace(&format!("report {name}")).succeeds().out] {
            let counter = "        3        1      NaN      inf      NaN  loss [train]";
            let note = "\n1 of these were still open, and count up to the end: exiting\n";
            assert!(printed.contains(counter) && printed.ends_with(note), "{printed}");
        }
        let rows = report(&format!("{name} --by rows"));
        assert!(
            counts(&rows) == ["  twice 1", "rows = 2 1"] && rows["is_cut_short"] == false,
            "{rows}"
        );
    }
}

#[test]
fn a_range_that_hung_counts_until_the_kill() {
    let program = Build::debug("trace").program("profiled");
    for name in FORMATS.map(|format| format!("hung.{format}")) {
        let file = scratch(&name);
        let mut child =
            Command::new(&program).arg("hang").env("NVTX_RANGE_TRACE", &file).spawn().unwrap();
        let has_heard = || {
            String::from_utf8_lossy(&fs::read(&file).unwrap_or_default())
                .matches("range_trace_alive")
                .count()
                >= 3
        };
        let is_heard = (0..3000).any(|_| (thread::sleep(Duration::from_millis(10)), has_heard()).1);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(is_heard && row(&report(&name), "hang")["total_ns"].as_u64() >= Some(300_000_000));
        range_trace(&format!("merge {name} -o merged.{name}")).succeeds();
        for name in [format!("merged.{name}"), name] {
            let printed = range_trace(&format!("report {name}")).succeeds().out;
            let note = "is killed\n1 of these were still open, and count up to the end: hang\n";
            assert!(printed.ends_with(note), "{printed}");
        }
    }
}

#[test]
fn a_site_that_did_not_say_that_it_records_keeps_its_values() {
    let events = events(&traced(profiled()("no-id"), "trace.json"));
    assert_eq!(events.iter().find(|event| event["ph"] == "E").unwrap()["args"]["late"], "1");
}

#[test]
fn the_trace_runs_from_start_to_exit_beside_the_programs_own() {
    let file = traced(profiled()("own exit"), "all.json");
    assert_eq!(names(&events(&file)), ["in both", "exiting"]);
    assert_eq!(names(&events(&file.with_file_name("own.json"))), ["in both"]);
}

#[test]
fn a_path_has_placeholders_except_in_a_folder_that_exists() {
    let (profiled, folder) = (profiled(), scratch("100%p"));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    let pattern = " 100%p/%e,%h,%q{RANK},%%p,%x,%p.json\r\n";
    profiled("").env("NVTX_RANGE_TRACE", pattern).env("RANK", "7").succeeds();
    let file = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let process = &events(&file)[0];
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let expected = format!("profiled-dev-trace,{},7,%p,%x,{}.json", host.trim(), process["pid"]);
    assert_eq!(
        (file.file_name().unwrap().to_str().unwrap(), &process["args"]["host"]),
        (&*expected, &host.trim().into())
    );

    let warning = profiled("").env("NVTX_RANGE_TRACE", "%q{NO_SUCH}.json").succeeds().err;
    assert!(warning.contains("cannot write the trace %q{NO_SUCH}.json: NO_SUCH: "), "{warning}");
}

#[test]
fn a_second_process_on_the_same_path_leaves_it_to_the_first() {
    let (profiled, file) = (profiled(), scratch("shared.json"));
    let mut first = profiled("model wait");
    let mut first = first
        .env("NVTX_RANGE_TRACE", &file)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(first.stdout.take().unwrap()).lines().next();
    let warning = profiled("job=1").env("NVTX_RANGE_TRACE", &file).succeeds().err;
    assert!(warning.contains("shared.json alone: another recording is writing it"), "{warning}");
    assert!(first.wait().unwrap().success());
    assert_eq!(counts(&report("shared.json")), MODEL);
}

#[test]
fn a_file_stops_at_its_limit_and_the_summary_goes_on() {
    let profiled = profiled();
    for (format, limit) in FORMATS.into_iter().zip(["200kB", " 0.2 mb "]) {
        let (name, mut program) = (format!("cut.{format}"), profiled("flood=50000 model"));
        program.env("NVTX_RANGE_TRACE_LIMIT", limit).env("NVTX_RANGE_REPORT", "1");
        let file = scratch(&name);
        let printed = program.env("NVTX_RANGE_TRACE", &file).succeeds().err;
        assert_eq!(printed.matches("has reached NVTX_RANGE_TRACE_LIMIT").count(), 1, "{printed}");
        assert!(printed.contains("\n    50000 "), "{printed}");
        assert!((190_000..=200_000).contains(&fs::metadata(&file).unwrap().len()));

        let cut = report(&name);
        assert!(
            cut["unfinished"] != 0
                && cut["is_cut_short"] == true
                && row(&cut, "flood")["calls"] == 1,
            "{cut}"
        );
        let printed = range_trace(&format!("report {name}")).succeeds().out;
        assert!(
            printed.contains("the trace file stops at") && printed.contains("end: flood"),
            "{printed}"
        );

        // What is left of `flood` is short, and that is no reason to pass.
        traced(profiled("flood=50000"), "whole.pftrace");
        let gate = range_trace(&format!("diff whole.pftrace {name} --fail-above 1000000%"))
            .output()
            .unwrap();
        let error = String::from_utf8(gate.stderr).unwrap();
        assert!(
            gate.status.code() == Some(2) && error.contains("lacks part of its run"),
            "{error}"
        );
        let warning = range_trace(&format!("diff whole.pftrace {name}")).succeeds().err;
        assert!(warning.contains(&format!("{name}: the trace file stops at")), "{warning}");
    }
    let warning = profiled("")
        .env("NVTX_RANGE_TRACE", "t.json")
        .env("NVTX_RANGE_TRACE_LIMIT", "lots")
        .succeeds()
        .err;
    assert!(
        warning.contains("ignoring NVTX_RANGE_TRACE_LIMIT=\"lots\"") && warning.contains("500MB")
    );
}
