//! `range-trace diff`, on runs whose every time is chosen.

use super::{range_trace, row, write_ranges};
use crate::support::{Run, scratch};
use serde_json::{Value, json};

/// `main` around a `load`, steps of these lengths, and then `more`. It takes 105 ms with 100 steps of 1 ms.
fn run(file: &str, load: u64, steps: impl IntoIterator<Item = u64>, more: &[(&'static str, u64)]) {
    let steps = steps.into_iter().map(|micros| ("step", micros));
    let mut ranges = Vec::new();
    let mut now = 0;
    for (name, micros) in [("load", load)].into_iter().chain(steps).chain(more.iter().copied()) {
        ranges.push((name, now, micros));
        now += micros;
    }
    write_ranges(file, ranges.into_iter().chain([("main", 0, now)]));
}

/// The ranges that are over a limit of 10%, each with its verdict.
#[track_caller]
fn verdicts(files: &str) -> Vec<String> {
    let output =
        range_trace(&format!("diff {files} --fail-above 10% --format JSON")).output().unwrap();
    let diff: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some((diff["failures"] != 0).into()));
    let over = diff["rows"].as_array().unwrap().iter().filter(|row| row["verdict"] != "passed");
    let mut all = Vec::from_iter(
        over.map(|row| format!("{} {}", row["name"], row["verdict"]).replace('"', "")),
    );
    all.sort();
    all
}

#[test]
fn slower_calls_more_calls_and_a_new_range_all_fail() {
    run("old", 5000, [1000; 100], &[]);
    run("slower", 5000, (0..100).map(|step| 1170 + step * 37 % 60), &[]);
    run("more", 5000, [1000; 1000], &[]);
    run("added", 5000, [1000; 100], &[("added", 3000)]);
    run("load", 7000, [1000; 100], &[]);
    assert_eq!(verdicts("old slower"), ["main failed", "step failed"]);
    assert_eq!(verdicts("old more"), ["main failed", "step failed"]);
    assert_eq!(verdicts("old added"), ["added failed"]);
    assert_eq!(verdicts("old load"), ["load failed"]);
    assert!(verdicts("more old").is_empty());
}

#[test]
fn calls_that_differ_by_nature_hide_no_change() {
    run("old", 5000, (0..100).map(|step| step * step), &[]);
    run("new", 5000, (0..100).map(|step| step * step * 6 / 5), &[]);
    assert_eq!(verdicts("old new"), ["main failed", "step failed"]);
}

#[test]
fn a_disturbance_or_a_small_range_does_not_fail() {
    run("old", 5000, [1000; 100], &[("tiny", 10)]);
    run(
        "stalled",
        9000,
        (0..100).map(|step| if step == 40 { 21_000 } else { 1000 }),
        &[("tiny", 10)],
    );
    run(
        "crowded",
        5000,
        (0..100).map(|step| if step < 30 { 1500 } else { 1000 }),
        &[("tiny", 500)],
    );
    run("hung", 5000, (0..100).map(|step| if step == 40 { 90_000 } else { 1000 }), &[("tiny", 10)]);
    assert_eq!(verdicts("old stalled"), ["load noise", "main noise", "step noise"]);
    assert_eq!(verdicts("old crowded"), ["main noise", "step noise", "tiny too_small"]);
    assert_eq!(verdicts("old hung"), ["main failed", "step failed"]);
}

/// Records a run for each length of step, and gives their files.
fn runs(micros: &[u64]) -> String {
    let files = micros.iter().map(|&micros| {
        run(&micros.to_string(), 5000, [micros; 100], &[]);
        micros.to_string()
    });
    Vec::from_iter(files).join(" ")
}

#[track_caller]
fn verdicts_of_runs(old: &[u64], new: &[u64]) -> Vec<String> {
    verdicts(&format!("--old {} --new {}", runs(old), runs(new)))
}

#[test]
fn a_disturbed_run_among_several_neither_fails_nor_hides_a_change() {
    let old = [1000, 1010, 1020, 3000];
    assert!(verdicts_of_runs(&old, &[1005, 1015, 1025, 9000]).is_empty());
    assert_eq!(verdicts_of_runs(&old, &[1200, 1210, 1220, 1230]), ["main failed", "step failed"]);
}

#[test]
fn more_runs_see_through_more_noise() {
    let [old, new] = [[1000, 1100, 1200, 1300], [1200, 1320, 1440, 1560]];
    assert_eq!(verdicts_of_runs(&old, &new), ["main noise", "step noise"]);
    assert_eq!(verdicts_of_runs(&old.repeat(5), &new.repeat(5)), ["main failed", "step failed"]);
    // However sure the old time is, one new run may be as slow as one of the old was.
    assert_eq!(verdicts_of_runs(&old.repeat(5), &[1300]), ["main noise", "step noise"]);
}

#[test]
fn one_slow_call_is_no_chance_if_every_run_has_it() {
    for file in ["g", "h"] {
        run(file, 5000, (0..100).map(|step| if step == 40 { 21_000 } else { 1000 }), &[]);
    }
    assert_eq!(
        verdicts(&format!("--old {} --new g h", runs(&[1000, 1010]))),
        ["main failed", "step failed"]
    );
}

#[test]
fn a_range_that_some_runs_lack_has_their_mean_calls_and_time() {
    run("with", 5000, [1000; 100], &[("retry", 300); 4]);
    run("without", 5000, [1000; 100], &[]);
    let out = range_trace("diff --old with without --new with with --format json").succeeds().out;
    let diff: Value = serde_json::from_str(&out).unwrap();
    let retry = row(&diff, "retry");
    let cells = ["old_calls", "new_calls", "old_ns", "new_ns"].map(|key| retry[key].as_u64());
    assert_eq!(cells, [2, 4, 600_000, 1_200_000].map(Some));
}

#[test]
fn a_sampled_range_is_in_doubt_by_its_sampling_error() {
    // The 100 notes together have an error of 1 ms.
    let write = |file: &str, micros: u64| {
        let event = |name, ts: u64, args| json!({"ph": "M", "name": name, "range": "get", "ts": ts, "pid": 1, "tid": 1, "args": args});
        let mut events = vec![event("process_name", 0, json!({"revision": 2, "os_pid": 1}))];
        let note = json!({"path id": 1, "untimed calls": 1000, "sampled ns": micros * 1000, "sampling error ns": 100_000});
        events.extend((1..=100).map(|at| event("range_trace_note", at * 1000, note.clone())));
        events.push(event("range_trace_finish", 101_000, json!({})));
        let lines = Vec::from_iter(events.iter().map(Value::to_string));
        std::fs::write(scratch(file), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
    };
    write("old", 150);
    write("unlucky", 190);
    write("slower", 210);
    assert_eq!(verdicts("old unlucky"), ["get noise"]);
    assert_eq!(verdicts("old slower"), ["get failed"]);
}

#[test]
fn the_table_and_markdown_say_what_failed() {
    write_ranges("old", [("step", 0, 100), ("step", 200, 100), ("gone", 400, 1)]);
    write_ranges("new", [("step", 0, 115), ("step", 200, 115), ("`a` | <b> @c", 400, 1)]);
    let table = "old calls new calls old time new time   change    noise own growth  range
        2         2   200 µs   230 µs   +15.0%     0.0%   +30.0 µs  step (too slow)
        0         1        -  1.00 µs      new        -   +1.00 µs  `a` | <b> @c (under 1% of the run)
        1         0  1.00 µs        -     gone        -   -1.00 µs  gone

1 of these grew by more than 10%, beyond the noise and by 1% of the run
";
    assert_eq!(range_trace("diff old new --fail-above 10%").ends(false).out, table);
    let markdown =
        "| range | old calls | new calls | old time | new time | change | noise | own growth |
|---|--:|--:|--:|--:|--:|--:|--:|
| `step` | 2 | 2 | 200 µs | 230 µs | +15.0% | 0.0% | +30.0 µs |
| `` `a` \\| <b> @c `` | 0 | 1 | - | 1.00 µs | new | - | +1.00 µs |
| `gone` | 1 | 0 | 1.00 µs | - | gone | - | -1.00 µs |
";
    assert_eq!(range_trace("diff old new --format markdown").succeeds().out, markdown);
    range_trace("diff old new --fail-above 15").succeeds();
}

#[test]
fn the_range_that_grew_comes_before_its_callers_and_vast_noise_is_a_time() {
    let steps =
        |slow| (0..32).map(move |at| ("step", 100 + 1000 * at, if at == 5 { slow } else { 100 }));
    write_ranges("old", [("main", 0, 40_000), ("tiny", 1, 1)].into_iter().chain(steps(100)));
    write_ranges("new", [("main", 0, 40_800), ("tiny", 1, 1)].into_iter().chain(steps(900)));
    let printed = range_trace("diff old new").succeeds().out;
    let line = |name| printed.lines().position(|line| line.ends_with(name)).unwrap();
    assert!(line("step") == 1 && line("main") > 1, "{printed}");
    assert!(printed.lines().nth(line("tiny")).unwrap().contains("+0.0%   750 µs"), "{printed}");
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    write_ranges("old", [("step", 0, 100)]);
    std::fs::write(scratch("empty"), "[]").unwrap();
    std::fs::write(scratch("cut"), r#"[{"ph": "X", "name": "step", "ts": 0, "dur": 1}, {"ph"#)
        .unwrap();
    for wrong in [
        "old old --fail-above lots",
        "old empty --fail-above 10%",
        "old cut --fail-above 10%",
        "--old old --new old empty --fail-above 10%",
        "old",
        "--old old",
        "old old --new old",
    ] {
        assert_eq!(
            range_trace(&format!("diff {wrong}")).output().unwrap().status.code(),
            Some(2),
            "{wrong}"
        );
    }
}
