//! No run is lost, and no file is destroyed.

use super::{FORMATS, counts, profiled, range_trace, report, row, traced};
use crate::support::trace::{events, names};
use crate::support::{Build, Run, command, scratch};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

const SIGNALS: [i32; 3] = [1, 2, 15];
const ABORT: i32 = 6;

pub fn survivor() -> PathBuf {
    Build::debug("trace").program("survivor")
}

pub fn empty_folder() -> PathBuf {
    let folder = scratch("traces");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    folder
}

/// The ranges in each file of a folder.
pub fn ranges_in(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let mut ranges = Vec::from_iter(files.map(|file| {
        let events: Vec<_> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        names(&events).join(" ")
    }));
    ranges.sort();
    ranges
}

#[test]
fn a_fatal_signal_completes_the_report_and_the_file_and_still_kills() {
    let survivor = survivor();
    for signal in SIGNALS.into_iter().chain([ABORT]) {
        let file = scratch("trace.json");
        // `env` undoes any `nohup` that the tests run under.
        let mut program = Command::new("env");
        program
            .arg("--default-signal")
            .arg(&survivor)
            .args([if signal == ABORT { "abort" } else { "signal" }, &signal.to_string()]);
        let run =
            program.env("NVTX_RANGE_REPORT", "1").env("NVTX_RANGE_TRACE", &file).output().unwrap();
        let printed = String::from_utf8(run.stderr).unwrap();
        assert!(
            run.status.signal() == Some(signal) && printed.contains("  serve\n"),
            "{signal}: {printed}"
        );
        assert_eq!(names(&events(&file)), ["serve"]);
        assert_eq!(report("trace.json")["is_cut_short"], false);
    }
}

#[test]
fn a_signal_that_the_program_handles_or_ignores_ends_nothing() {
    let survivor = survivor();
    let mut chained = command(&survivor);
    chained.args(["chained", "15"]);
    assert_eq!(names(&events(&traced(chained, "chained.json"))), ["after the signal"]);

    let mut ignoring = Command::new("env");
    ignoring.arg("--ignore-signal=HUP").arg(&survivor).args(["signal", "1"]);
    assert_eq!(names(&events(&traced(ignoring, "ignored.json"))), ["serve"]);
}

#[test]
fn a_trace_replaces_only_one_of_the_same_program_or_an_empty_file() {
    let (first, folder) = (survivor(), empty_folder());
    let second = scratch("second");
    fs::hard_link(&first, &second).unwrap();
    for format in FORMATS {
        let path = folder.join(format!("app.{format}"));
        let run =
            |program| command(program).arg("run").env("NVTX_RANGE_TRACE", &path).succeeds().err;
        fs::write(&path, "").unwrap();
        assert_eq!([run(&first), run(&first)], ["", ""]);
        let kept = fs::read(&path).unwrap();
        assert!(run(&second).ends_with("alone: it is the trace of another program\n"));
        assert_eq!(fs::read(&path).unwrap(), kept);

        fs::write(&path, "[1, 2, 3]").unwrap();
        let warning = run(&first);
        let beside =
            warning.strip_prefix("range-trace: recording to ").unwrap().split(',').next().unwrap();
        assert_eq!(counts(&report(beside)), ["run 1"]);
        assert_eq!(fs::read_to_string(&path).unwrap(), "[1, 2, 3]");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 6);
}

#[test]
fn each_forked_worker_that_has_ranges_gets_a_file() {
    let folder = empty_folder();
    command(survivor()).arg("workers").env("NVTX_RANGE_TRACE", folder.join("app.json")).succeeds();
    assert_eq!(ranges_in(&folder), ["parent", "worker 0 step", "worker 1 step"]);
}

#[test]
fn a_child_of_a_program_with_one_thread_finds_no_lock_held_by_the_recorder() {
    let mut program = command(survivor());
    // Naming a hot spot would take longer than a `fork` waits, with an allocator this slow.
    program.arg("forks").env("NVTX_RANGE_REPORT", "1").env("NVTX_RANGE_CPU", "off");
    assert_eq!(program.env("NVTX_RANGE_LISTEN", "1").succeeds().out, "0\n");
}

#[test]
fn a_second_copy_in_a_library_gets_a_file() {
    let folder = empty_folder();
    let [source, library] = ["plugin.rs", "libplugin.so"].map(scratch);
    fs::write(&source, "use range_trace as _; #[unsafe(no_mangle)] extern \"C\" fn work() { range_core::nvtx_mark!(\"plugin\") }").unwrap();
    Build::debug("trace")
        .rustc(&source, "2024")
        .args(["--crate-type=cdylib", "-o"])
        .arg(&library)
        .succeeds();
    let mut program = Command::new(survivor());
    program.arg("run").env("LD_PRELOAD", library).env("NVTX_RANGE_TRACE", folder.join("app.json"));
    assert!(program.succeeds().err.contains("alone: another recording is writing it"));
    assert_eq!(ranges_in(&folder), ["", "run"]);
}

#[test]
fn a_library_that_is_loaded_as_python_loads_one_records_and_reports() {
    let folder = empty_folder();
    let [source, library] = ["plugin.rs", "libplugin.so"].map(scratch);
    fs::write(&source, "use range_trace as _; #[range_core::nvtx_range(\"loaded\")] #[unsafe(no_mangle)] extern \"C\" fn plugin_run() {}").unwrap();
    Build::debug("trace")
        .rustc(&source, "2024")
        .args(["--crate-type=cdylib", "-o"])
        .arg(&library)
        .succeeds();
    let mut host = command(Build::debug("").program("plugin"));
    host.arg(library)
        .env("NVTX_RANGE_TRACE", folder.join("app.json"))
        .env("NVTX_RANGE_REPORT", "1");
    let report = host.succeeds().err;
    assert!(report.contains("  loaded\n") && report.contains("wall time: "), "{report}");
    assert_eq!(ranges_in(&folder), ["loaded"]);
}

#[test]
fn the_trace_does_not_take_a_closed_stdout() {
    let file = scratch("trace.json");
    command(survivor()).arg("closed stdout").arg(&file).succeeds();
    assert_eq!(names(&events(&file)), ["run"]);
}

#[test]
fn a_limit_on_the_size_of_files_is_a_full_disk() {
    let survivor = survivor();
    // The last write is the one at exit, and a longer run's is an earlier one.
    for marks in ["200", "100000"] {
        let mut shell = command("sh");
        shell.args(["-c", "ulimit -f 8; exec \"$0\" marks \"$1\""]).arg(&survivor).arg(marks);
        let file = scratch("trace.json");
        let printed = shell.env("NVTX_RANGE_TRACE", &file).succeeds().err;
        assert!(
            printed.contains("cannot write the trace") && !events(&file).is_empty(),
            "{printed}"
        );
    }
}

#[test]
fn a_range_in_a_signal_handler_is_recorded_or_counted() {
    let mut program = command(survivor());
    program
        .arg("handler")
        .env("NVTX_RANGE_THROTTLE", "off")
        .env("NVTX_RANGE_TRACE", scratch("trace.pftrace"));
    let handled: u64 = program.succeeds().out.trim().parse().unwrap();
    let report = report("trace.pftrace");
    let lost = report["lost"].as_u64().unwrap();
    assert!(lost > 0 && row(&report, "handler")["calls"] == handled - lost, "{handled} {report}");
}

#[test]
fn ranges_under_an_allocators_lock_are_recorded_or_counted() {
    let survivor = survivor();
    for (ranges, loses) in [(1000, false), (400_000, true)] {
        let mut program = command(&survivor);
        program.args(["allocator", &ranges.to_string()]).env("NVTX_RANGE_REPORT", "1");
        // A thread that must time every call waits for the collector, which waits for the lock.
        let printed = program.env("NVTX_RANGE_THROTTLE", "off").succeeds().err;
        let number = |ending: &str| {
            let line = printed.lines().rfind(|line| line.contains(ending));
            line.map_or(0, |line| line.split_whitespace().next().unwrap().parse::<u64>().unwrap())
        };
        let lost = number("could not be recorded");
        assert_eq!((number("  locked") + lost, lost > 0), (ranges, loses), "{printed}");
    }
}

#[test]
fn summaries_and_the_exit_get_their_turn_while_threads_flood() {
    let mut program = command(Build::release("trace").program("survivor"));
    program.arg("flooding threads").env("NVTX_RANGE_THROTTLE", "off").env("NVTX_RANGE_REPORT", "1");
    assert!(program.succeeds().err.contains("\nwall time: "));
}

#[test]
fn a_file_that_stops_before_its_first_range_says_so() {
    let program = Build::debug("trace").program("profiled");
    for name in FORMATS.map(|format| format!("early.{format}")) {
        let file = scratch(&name);
        let mut child =
            Command::new(&program).arg("park").env("NVTX_RANGE_TRACE", &file).spawn().unwrap();
        while fs::metadata(&file).map_or(0, |file| file.len()) == 0 {
            thread::yield_now();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        let printed = range_trace(&format!("report {name}")).succeeds().out;
        assert!(printed.contains("cut short") && !printed.contains("no ranges"), "{printed}");
    }
}

#[test]
fn damage_loses_only_what_follows_it() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("damaged.{format}")) {
        let file = traced(profiled("model"), &name);
        let whole = fs::read(&file).unwrap();
        for eighth in 1..8 {
            let mut damaged = whole.clone();
            damaged[whole.len() * eighth / 8..][..100].fill(0);
            fs::write(&file, damaged).unwrap();
            let printed = range_trace(&format!("report {name}")).succeeds();
            assert!(
                printed.err.contains("; using the events") && printed.out.contains("  model"),
                "{}",
                printed.err
            );
        }
    }
}

#[test]
fn an_event_that_is_garbled_but_still_json_is_counted() {
    let file = traced(profiled()("model"), "garbled.json");
    let whole = fs::read_to_string(&file).unwrap();
    for garbled in [r#"{"ph":"?","#, r#"{"ph":66,"#, r#"{"p":"B","#] {
        fs::write(&file, whole.replacen(r#"{"ph":"B","#, garbled, 1)).unwrap();
        let printed = range_trace("report garbled.json").succeeds();
        assert!(printed.err.contains("skipped 1 of its events"), "{garbled}: {}", printed.err);
        assert!(printed.out.contains("  matmul"), "{garbled}: {}", printed.out);
    }
}

#[test]
fn a_header_may_have_any_length() {
    let filter = format!("-name={}", "x".repeat(100_000));
    for name in FORMATS.map(|format| format!("long.{format}")) {
        let mut program = profiled()("job=1");
        program.env("NVTX_RANGE_FILTER", &filter);
        traced(program, &name);
        assert_eq!(counts(&report(&name)), ["job 1"]);
    }
}

#[test]
fn no_view_lets_a_name_act_on_the_terminal() {
    let hostile = "\u{1B}\u{7F}\u{9B}\u{61C}\u{200F}\u{202E}\u{2066}";
    let mut program = profiled()("hostile");
    let at_exit = program
        .env("HOSTILE", hostile)
        .env("NVTX_RANGE_TRACE", scratch("t.json"))
        .env("NVTX_RANGE_REPORT", "1")
        .succeeds()
        .err;
    let views =
        ["", "--threads", "--by text", "--format json", "--format folded", "--slowest {hostile}"];
    let views = views.map(|view| range_trace(&format!("report t.json {view}")).succeeds().out);
    let others = [
        at_exit,
        range_trace("diff t.json t.json").succeeds().out,
        range_trace("report t.json --slowest none").ends(false).err,
    ];
    for printed in views.into_iter().chain(others) {
        assert!(
            printed.contains("202e") && !printed.contains(|char| hostile.contains(char)),
            "{printed:?}"
        );
    }
    assert_eq!(report("t.json")["rows"][0]["name"], hostile);
}
