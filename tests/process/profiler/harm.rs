//! A recording damages none of the program's files, and no name or file harms the command.

use super::survival::{empty_folder, ranges_in, survivor};
use super::{FORMATS, counts, profiled, range_trace, report, traced};
use crate::support::trace::{events, names};
use crate::support::{Build, ROOT, Run, command, scratch};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::thread;

#[test]
fn a_daemon_finds_only_its_own_bytes_in_its_files_and_the_trace_goes_on() {
    let survivor = survivor();
    for (first, is_from_code) in [(3, false), (3, true), (0, false)] {
        let [data, trace] = ["data", "trace.json"].map(scratch);
        let mut daemon = command(&survivor);
        daemon.current_dir(data.parent().unwrap()).args(["daemon", &first.to_string()]);
        match is_from_code {
            true => daemon.arg("trace.json"),
            false => daemon.env("NVTX_RANGE_TRACE", "trace.json").env("NVTX_RANGE_REPORT", "1"),
        };
        daemon.succeeds();
        assert_eq!(fs::read_to_string(data).unwrap(), ".".repeat(1000 - first));
        assert_eq!(names(&events(&trace)), ["before", "after"]);
    }
}

#[test]
fn a_pipe_that_the_program_has_closed_is_an_error() {
    let data = scratch("data");
    let mut daemon = command(survivor());
    daemon.current_dir(data.parent().unwrap()).args(["daemon", "3"]);
    let printed = daemon.env("NVTX_RANGE_TRACE", "/dev/stdout").succeeds().err;
    assert!(printed.contains("the program has closed its descriptor"), "{printed}");
    assert_eq!(fs::read_to_string(data).unwrap(), ".".repeat(997));
}

#[test]
fn a_program_that_executes_itself_keeps_both_traces() {
    let survivor = survivor();
    for is_from_code in [false, true] {
        let folder = empty_folder();
        let (mut program, path) = (command(&survivor), folder.join("app.json"));
        program.args(["exec", "0"]);
        if is_from_code {
            program.arg(path)
        } else {
            program.env("NVTX_RANGE_TRACE", path)
        };
        assert!(program.succeeds().err.contains("from before its `exec`"));
        assert_eq!(ranges_in(&folder), ["after", "before"]);
    }
}

#[test]
fn a_later_run_replaces_the_trace_of_one_that_was_killed() {
    let (survivor, folder) = (survivor(), empty_folder());
    let run = |arguments: &[&str]| {
        command(&survivor)
            .args(arguments)
            .env("NVTX_RANGE_TRACE", folder.join("app.json"))
            .output()
            .unwrap()
    };
    assert!(!run(&["signal", "9"]).status.success() && run(&["run"]).status.success());
    assert_eq!(ranges_in(&folder), ["run"]);
}

#[test]
fn no_name_of_the_programs_is_taken_for_one_of_the_formats() {
    let formats = fs::read_to_string(Path::new(ROOT).join("docs/formats.md")).unwrap();
    let table = formats
        .split("## Args that say how to read an event")
        .nth(1)
        .unwrap()
        .split("\n## ")
        .next()
        .unwrap();
    let mut reserved =
        Vec::from_iter(table.split('`').skip(1).step_by(2).filter(|name| !name.contains('=')));
    reserved.extend([
        "domain",
        "category",
        "payload",
        "name template",
        "arg payload",
        "arg arg launch id",
        "arg own",
    ]);
    reserved.sort();
    reserved.dedup();
    // The manual is the source, so a name that it stops listing must not leave this test unnoticed.
    assert_eq!(reserved.len(), 52, "{reserved:?}");
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("names.{format}")) {
        let mut program = profiled("reserved");
        program.env("NAMES", reserved.join(","));
        traced(program, &name);
        range_trace(&format!("merge {name} -o copy.json")).succeeds();
        for file in [&*name, "copy.json"] {
            let flat = report(file);
            assert_eq!(counts(&flat), ["begun with 1", "recorded 1", "waiting for range-trace 1"]);
            assert!(
                flat["unfinished"] == 0
                    && flat["counters"][0].is_null()
                    && flat["muted"][0].is_null(),
                "{flat}"
            );
            for field in &reserved {
                let printed = range_trace(&format!("report {file} --format json --by"))
                    .arg(field)
                    .succeeds()
                    .out;
                let expected = ["  begun with 1", "  recorded 1", &format!("{field} = true 2")]
                    .map(String::from);
                assert_eq!(counts(&serde_json::from_str(&printed).unwrap()), expected);
            }
        }
    }
}

#[test]
fn the_slowest_calls_of_a_sampled_range_are_listed() {
    let mut program = command(Build::release("trace").program("sampled"));
    program.arg("one slow");
    traced(program, "slow.pftrace");
    let printed = range_trace("report slow.pftrace --slowest op").succeeds().out;
    assert!(printed.starts_with("1. op: "), "{printed}");
    assert_eq!(counts(&report("slow.pftrace --slowest op")["calls"][0]), ["op 1"]);
}

/// The command is a debug build, so an overflow is a panic too.
#[test]
fn no_number_in_a_file_makes_the_command_panic() {
    const EXTREMES: [&str; 7] =
        ["0", "1", "4294967295", "9223372036854775807", "18446744073709551615", "-1", "1e300"];
    let mut program = profiled()("model requests odd crossed");
    program.env_remove("NVTX_RANGE_THROTTLE");
    let own = fs::read_to_string(traced(program, "own.json")).unwrap();
    let own =
        String::from_iter(own.split_inclusive('\n').filter(|line| !line.contains("\"step\"")));
    let stored = ["trace-2.json", "revision-1.json"]
        .map(|name| fs::read_to_string(Path::new(ROOT).join("tests/stored").join(name)).unwrap());
    let commands = [
        "report odd.json --tree",
        "report odd.json odd.json --processes --format json",
        "report odd.json --slowest request",
        "report odd.json --from 1ms --threads --format csv",
        "diff odd.json own.json",
        "diff odd.json odd.json",
        "merge odd.json -o odd.pftrace",
    ];
    let runs = std::env::var("ODD_FILES").map_or(100, |count| count.parse().unwrap());
    for seed in 0..runs {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = [&own, &stored[0], &stored[1]][seed as usize % 3];
        let rarity = random.choice([5, 50, 500]).unwrap();
        let garble = |member: &str| match member.split_once([',', '}']) {
            Some((number, _)) if number.parse::<f64>().is_ok() && random.u32(..rarity) == 0 => {
                [random.choice(EXTREMES).unwrap(), &member[number.len()..]].concat()
            }
            _ => member.into(),
        };
        fs::write(scratch("odd.json"), Vec::from_iter(text.split(':').map(garble)).join(":"))
            .unwrap();
        for arguments in commands.iter().cycle().skip(seed as usize % 7).take(3) {
            let run = range_trace(arguments).output().unwrap();
            let error = String::from_utf8_lossy(&run.stderr);
            assert!(matches!(run.status.code(), Some(0 | 2)), "seed {seed}, {arguments}: {error}");
        }
    }
}

#[test]
fn a_file_that_grows_is_read_as_far_as_it_went_at_the_start() {
    let event = b"{\"ph\":\"X\",\"name\":\"a\",\"pid\":1,\"tid\":1,\"ts\":1,\"dur\":1},\n";
    let [growing, pipe] = ["growing.json", "pipe"].map(scratch);
    fs::write(&growing, [&b"[\n"[..], event].concat()).unwrap();
    command("mkfifo").arg(&pipe).succeeds();
    // The command opens the pipe after it has opened the file, and reads the file after that.
    let command = range_trace("report growing.json pipe --format json")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let mut pipe = File::options().write(true).open(pipe).unwrap();
    File::options().append(true).open(growing).unwrap().write_all(&event.repeat(10)).unwrap();
    thread::spawn(move || pipe.write_all(b"[]"));
    let printed = command.unwrap().wait_with_output().unwrap().stdout;
    assert_eq!(counts(&serde_json::from_slice(&printed).unwrap()), ["a 1"]);
}

#[test]
fn a_fault_in_json_has_its_line() {
    let good = r#"{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":1}"#;
    for (rest, fault) in [
        ("{\"ph\" 1 2}]", "is no JSON"),
        ("{\"ph\":\"B\"}]", "is no time"),
        ("]]", "after its last bracket"),
    ] {
        fs::write(scratch("bad.json"), format!("[\r\n{good},\r\n\r\n{rest}")).unwrap();
        let printed = range_trace("report bad.json").succeeds().err;
        assert!(printed.contains(fault) && printed.contains(", at line 4"), "{printed}");
    }
}
