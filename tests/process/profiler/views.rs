//! The parts of a run that `report` can pick, and the forms that it can give them.

use super::{FORMATS, counts, outline, profiled, range_trace, report, row, traced, write_ranges};
use crate::support::{Run, scratch};
use serde_json::{Value, json};

fn two_phases() {
    let inner =
        [("work", 1000, 2000), ("work", 5000, 1000), ("work", 7000, 500), ("save", 8000, 1000)];
    write_ranges(
        "run",
        inner.into_iter().chain([("load", 0, 4000), ("serve", 4000, 6000), ("main", 0, 10_000)]),
    );
}

fn micros(report: &Value, key: &str) -> Vec<(String, u64)> {
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| (row["name"].as_str().unwrap().into(), row[key].as_u64().unwrap() / 1000))
        .collect()
}

#[test]
fn a_window_cuts_the_ranges_that_cross_it() {
    two_phases();
    let window = report("run --tree --from 2.5MS --to 0.0055s");
    assert_eq!(outline(&window), ["main 1", "  load 1", "    work 1", "  serve 1", "    work 1"]);
    assert_eq!(
        Vec::from_iter(micros(&window, "self_ns").iter().map(|row| row.1)),
        [0, 1000, 500, 1000, 500]
    );
    assert_eq!(window["wall_ns"], 3_000_000);
    assert_eq!(counts(&report("run --to 4ms")), ["load 1", "main 1", "work 1"]);
    assert_eq!(counts(&report("run --from 7500µs")), ["main 1", "save 1", "serve 1"]);
    assert_eq!(report("run --from 0 --to 1h"), report("run"));
    for (wrong, cause) in [
        ("--from 5", "with its unit"),
        ("--from 2s", "ends before --from"),
        ("--from 2ms --to 1ms", "later than --from"),
    ] {
        let error = range_trace(&format!("report run {wrong}")).ends(false).err;
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_windows_of_a_real_run_add_up_to_it() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("model.{format}")) {
        traced(profiled("model"), &name);
        let whole = report(&name);
        let middle = whole["wall_ns"].as_u64().unwrap() / 2;
        let halves =
            ["--to", "--from"].map(|option| report(&format!("{name} {option} {middle}ns")));
        for range in ["model", "matmul", "request", "step"] {
            let rows = halves.iter().flat_map(|half| half["rows"].as_array().unwrap());
            let totals = rows
                .filter(|row| row["name"] == range)
                .map(|row| row["total_ns"].as_u64().unwrap());
            assert_eq!(row(&whole, range)["total_ns"], totals.sum::<u64>(), "{range}");
        }
        assert_eq!([&halves[0]["wall_ns"], &halves[0]["unfinished"]], [middle, 0]);
        assert_eq!(outline(&report(&format!("{name} --tree --within matmul"))), ["matmul 4"]);
    }
}

#[test]
fn within_keeps_what_ran_under_one_range() {
    two_phases();
    let serve = report("run --tree --within Serve");
    assert_eq!(outline(&serve), ["serve 1", "  work 2", "  save 1"]);
    assert_eq!(row(&serve, "work")["time_ns"], 1_500_000);
    assert_eq!(micros(&report("run --within serve --threads --top 1"), "time_ns")[0].1, 6000);
    assert_eq!(report("run --within serve --slowest work")["calls"][0]["time_ns"], 1_000_000);
    assert!(
        range_trace("report run --within none")
            .ends(false)
            .err
            .contains("no range is called \"none\"")
    );

    write_ranges("nested", [("walk", 0, 100), ("visit", 10, 80), ("walk", 20, 50)]);
    assert_eq!(row(&report("nested --within visit"), "walk")["time_ns"], 50_000);
}

#[test]
fn sorting_comes_before_the_top() {
    two_phases();
    assert_eq!(outline(&report("run --sort calls --top 1")), ["work 3"]);
    assert_eq!(micros(&report("run --sort SELF --top 3"), "self_ns")[2], ("load".into(), 2000));
    assert_eq!(outline(&report("run --sort time --top 2")), ["main 1", "serve 1"]);
    write_ranges("tree", [("long", 0, 50), ("often", 50, 1), ("often", 52, 1), ("main", 0, 60)]);
    assert_eq!(outline(&report("tree --tree --sort calls")), ["main 1", "  often 2", "  long 1"]);
}

#[test]
fn names_stay_text_in_a_spreadsheet_and_in_folded_stacks() {
    let names = ["=1+1", "-x", "007", "TRUE", "May 4", "a,\"b\"\n", "layer 2", "# 1.5", "app::run"];
    write_ranges("run", (0..).zip(names).map(|(at, name)| (name, 100 * at, 90 - at)));
    let csv = range_trace("report run --format csv").succeeds().out;
    let cells = Vec::from_iter(csv.lines().map(|line| line.split(",,,").next().unwrap()));
    assert!(cells[0].starts_with("name,domain,module,depth,calls,"), "{csv}");
    assert_eq!(
        cells[1..],
        [
            "'=1+1",
            "'-x",
            "'007",
            "'TRUE",
            "'May 4",
            r#""a,""b""\n""#,
            "layer 2",
            "'# 1.5",
            "app::run"
        ]
    );
    let folded = range_trace("report run --format folded").succeeds().out;
    assert!(folded.ends_with("layer_2 84000\n_#_1.5 83000\napp::run 82000\n"), "{folded}");
}

#[test]
fn processes_gives_the_spread_and_the_slowest() {
    for (rank, step) in [10, 50, 30].into_iter().enumerate() {
        write_ranges(
            &format!("rank-{rank}"),
            [("step", 0, step), ("step", 100, step), ("wait", 200, 60 - step)],
        );
    }
    let table = "processes    least     mean greatest  range  slowest
        3  20.0 µs  60.0 µs   100 µs  step   rank-1: process (pid 1)
        3  10.0 µs  30.0 µs  50.0 µs  wait   rank-0: process (pid 1)
";
    assert_eq!(range_trace("report rank-0 rank-1 rank-2 --processes").succeeds().out, table);
    assert_eq!(row(&report("rank-0 rank-1 --processes"), "step")["process_mean_ns"], 60_000);
}

#[test]
fn rows_know_their_file_and_line() {
    let source = include_str!("../../programs/src/bin/profiled.rs");
    let line = source.lines().position(|line| line.contains("fn recurse")).unwrap() + 1;
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("model.{format}")) {
        traced(profiled("model"), &name);
        let flat = report(&name);
        let place = [&row(&flat, "recurse")["file"], &row(&flat, "recurse")["line"]];
        assert_eq!(place, [&json!("tests/programs/src/bin/profiled.rs"), &json!(line)]);
        let table = range_trace(&format!("report {name} --lines")).succeeds().out;
        assert!(
            table.contains(&format!("  tests/programs/src/bin/profiled.rs:{line}\n")),
            "{table}"
        );
    }
}

#[test]
fn any_path_may_be_packed() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("model.{format}.gz")) {
        let file = traced(profiled("model"), &name);
        assert_eq!(profiled("model").env("NVTX_RANGE_TRACE", &file).succeeds().err, "");
        let packed = std::fs::read(&file).unwrap();
        let whole = report(&name);
        assert_eq!(counts(&whole), super::MODEL);
        let unpacked = crate::support::command("gzip").arg("-dc").arg(&file).output().unwrap();
        assert!(
            unpacked.status.success() && unpacked.stdout.starts_with(b"[") == name.contains("json")
        );
        // That is what earlier releases wrote to such a path.
        std::fs::write(scratch("plain.gz"), unpacked.stdout).unwrap();
        assert_eq!(report("plain.gz"), whole);
        range_trace(&format!("merge {name} -o copy.json.GZ")).succeeds();
        assert_eq!(report("copy.json.GZ"), whole);
        std::fs::write(&file, &packed[..packed.len() * 2 / 3]).unwrap();
        assert_eq!(report(&name)["is_cut_short"], true);
    }
}
