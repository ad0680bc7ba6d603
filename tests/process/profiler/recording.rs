use crate::support::trace::{events, names};
use crate::support::{Build, Printed, Run, command, peak_megabytes, scratch};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

fn recorder() -> PathBuf {
    Build::debug("trace").program("recorder")
}

fn record(case: &str, success: bool) -> (Printed, Vec<Value>) {
    let file = scratch("trace.json");
    (command(recorder()).arg(case).arg(&file).ends(success), events(&file))
}

#[test]
fn the_file_has_every_detail_as_text() {
    let (printed, events) = record("content", true);
    let find = |phase, name| events.iter().find(|e| e["ph"] == phase && e["name"] == name).unwrap();
    let args = json!({ "domain": "io", "category": "read", "payload": -2, "rows": "3", "arg payload": "\"text\"" });
    assert_eq!((&find("B", "outer")["args"], &find("B", "outer")["cat"]), (&args, &json!("io")));
    assert_eq!(find("i", "mark")["args"], json!({ "payload": "NaN" }));

    let thread_of = |event: &Value| {
        let named = events.iter().find(|e| e["name"] == "thread_name" && e["tid"] == event["tid"]);
        named.unwrap()["args"]["name"].clone()
    };
    let hostile = "\"a\"\\\n\u{1b}[2J";
    assert_eq!(thread_of(find("b", hostile)), "main");
    assert_eq!(thread_of(find("e", hostile)), "a worker with a \"long\" name");

    let lines = Vec::from_iter(printed.out.lines());
    assert_eq!(
        Vec::from_iter(lines[0].replace("cpu self", "").replace("cpu", "").split_whitespace()),
        ["calls", "time", "wall", "self", "mean", "p50", "p99", "max", "range"]
    );
    assert!(lines[4].is_empty() && lines[1].contains("  outer [io] (payload -2, "), "{lines:?}");
    assert!(printed.out.contains(r#"  "a"\\n\u{1b}[2J"#));
}

#[test]
fn a_panic_or_an_open_range_leaves_a_whole_file() {
    assert_eq!(names(&record("panic", false).1), ["doomed"]);
    let (printed, events) = record("open", true);
    assert_eq!(names(&events), ["open"]);
    assert!(printed.out.contains("1 of these were still open"));
}

#[test]
fn a_killed_process_leaves_a_file_that_opens() {
    let recorder = recorder();
    for size in (1..=8).map(|n| n * 200_000) {
        let file = scratch("trace.json");
        let mut child = Command::new(&recorder).arg("forever").arg(&file).spawn().unwrap();
        while fs::metadata(&file).map_or(0, |file| file.len()) < size
            && child.try_wait().unwrap().is_none()
        {
            thread::sleep(Duration::from_micros(100));
        }
        child.kill().and_then(|()| child.wait()).unwrap();

        // The format lets the last bracket be missing.
        let text = fs::read_to_string(&file).unwrap();
        let events: Vec<Value> =
            serde_json::from_str(&format!("{}]", text.trim_end().trim_end_matches(']'))).unwrap();
        assert_eq!(names(&events)[0], "forever");
        let ticks =
            Vec::from_iter(events.iter().filter_map(|event| event["args"]["payload"].as_u64()));
        assert!(ticks.len() > 1000 && ticks.iter().copied().eq(0..ticks.len() as u64));
    }
}

#[test]
fn a_second_recording_is_an_error_that_leaves_the_first_alone() {
    let (printed, events) = record("twice", true);
    assert!(printed.out.contains("already recording to") && printed.out.contains("trace.json"));
    assert_eq!(names(&events), ["first"]);
}

#[test]
fn a_failed_write_names_the_path() {
    let recorder = recorder();
    for path in ["/no/such/folder/trace.json", "/dev/full"] {
        let error = command(&recorder).args(["content", path]).ends(false).err;
        assert!(error.contains(&format!("cannot write the trace {path}: ")), "{error}");
    }
    // A limit on the file's size stands in for a disk that fills up.
    let file = scratch("trace.json");
    let mut shell = command("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 2000; exec \"$0\" full \"$1\""]);
    let printed = shell.arg(&recorder).arg(&file).succeeds().out;
    assert!(printed.starts_with(&format!("ran on: cannot write the trace {}: ", file.display())));
    assert!(names(&events(&file)).len() > 1000);
}

#[test]
fn a_pipe_gets_a_whole_trace() {
    let printed = command(recorder()).args(["panic", "/dev/stdout"]).ends(false);
    assert_eq!(names(&serde_json::from_str::<Vec<_>>(&printed.out).unwrap()), ["doomed"]);
}

#[test]
fn a_forked_child_records_to_its_own_file() {
    let pattern = scratch("rank-%p.json");
    let printed = command(recorder()).arg("fork").arg(&pattern).succeeds().out;
    let files =
        printed.lines().map(|id| events(&pattern.with_file_name(format!("rank-{id}.json"))));
    assert_eq!(
        Vec::from_iter(files.map(|events| names(&events).join(" "))),
        ["child", "before after"]
    );
}

fn stress(binary: &Path, case: &str, size: u64, file: &Path) -> String {
    command(binary)
        .env("NVTX_RANGE_THROTTLE", "off")
        .env("SIZE", size.to_string())
        .arg(case)
        .arg(file)
        .succeeds()
        .out
}

#[test]
fn nothing_is_lost_and_memory_is_bounded() {
    let (binary, file) = (Build::release("trace").program("stress"), scratch("trace.json"));
    let peak = peak_megabytes(&stress(&binary, "flood", 1_000_000, &file));
    let mut phases = [0, 0];
    for line in BufReader::new(fs::File::open(&file).unwrap()).lines().map(Result::unwrap) {
        phases[0] += u32::from(line.starts_with(r#"{"ph":"B","name":"leaf""#));
        phases[1] += u32::from(line.starts_with(r#"{"ph":"E","name":"leaf""#));
    }
    fs::remove_file(file).unwrap();
    assert_eq!(phases, [4_000_000; 2]);

    let printed = stress(&binary, "flood", 10_000_000, Path::new("/dev/null"));
    assert!(printed.contains("\n 40000000 "), "{printed}");
    assert!(peak < 64 && peak_megabytes(&printed) <= peak + 8, "{peak} MB, then {printed}");

    let printed = stress(&binary, "names", 1_000_000, Path::new("/dev/null"));
    let merged = printed
        .lines()
        .find(|line| line.ends_with("name {n} (merged: the names after its first 10000)"));
    assert!(
        merged.unwrap().starts_with("   990000 ") && peak_megabytes(&printed) < 64,
        "{}",
        peak_megabytes(&printed)
    );
}

#[test]
fn hard_cases_reach_the_file() {
    let (binary, file) = (Build::debug("trace").program("stress"), scratch("trace.json"));
    for (case, at_least) in
        [("race", 64), ("nested", 10_000), ("destructors", 6), ("forks", 200), ("allocator", 8000)]
    {
        stress(&binary, case, 10_000, &file);
        assert!(names(&events(&file)).len() >= at_least, "{case}");
    }
}

#[test]
fn files_balance_under_any_interleaving() {
    let (binary, mut ranges) = (Build::debug("trace").program("chaos"), 0);
    for seed in 0..20 {
        let files = Vec::from_iter((1..=20).map(|n| scratch(&format!("trace{n}"))));
        command(&binary).arg(seed.to_string()).arg(scratch("trace")).succeeds();
        ranges += files
            .iter()
            .filter(|file| file.exists())
            .map(|file| names(&events(file)).len())
            .sum::<usize>();
    }
    assert!(ranges > 1000, "only {ranges} ranges were recorded");
}

#[test]
fn a_recording_that_is_never_finished_is_whole_and_disturbs_nothing() {
    let (binary, file) = (Build::debug("trace").program("bystander"), scratch("trace.json"));
    for (case, name, counts, out) in [
        ("static", "step", 10_000..=10_000, ""),
        ("sigwait", "wait", 1..=1, ""),
        ("destructor", "last", 1..=1, ""),
        ("threads", "tick", 3000..=3000, ""),
        ("exit", "long", 1..=usize::MAX, ""),
        ("fork", "parent", 1..=1, "child\n"),
    ] {
        let printed =
            command(&binary).env("NVTX_RANGE_THROTTLE", "off").arg(case).arg(&file).succeeds();
        assert_eq!([&*printed.out, &*printed.err], [out, ""], "{case}");
        let events = events(&file);
        let names = names(&events);
        assert!(counts.contains(&names.len()) && names.iter().all(|own| *own == name), "{case}");
    }
}
