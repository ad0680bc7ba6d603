//! What happens while the collector is behind, and traces that keep only their newest part.

use super::{FORMATS, counts, outline, range_trace, report, row, traced};
use crate::support::perfetto::query;
use crate::support::trace::events;
use crate::support::{Build, Run, command, scratch};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

fn server() -> impl Fn(u64) -> Command {
    let program = Build::release("trace").program("server");
    move |requests| {
        let mut command = command(&program);
        command.arg(requests.to_string());
        command
    }
}

#[test]
fn with_the_collector_stuck_no_thread_waits_calls_are_exact_and_requests_are_whole() {
    let server = server();
    for format in FORMATS {
        let name = format!("shed.{format}");
        let (pipe, copy) = (scratch(&format!("pipe.{format}")), scratch(&name));
        command("mkfifo").arg(&pipe).succeeds();
        let mut program = server(50_000);
        let mut child =
            program.env("NVTX_RANGE_TRACE", &pipe).stdout(Stdio::piped()).spawn().unwrap();
        // Nothing reads the trace until the program has served every request.
        let mut trace = File::open(&pipe).unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(output.next().unwrap().unwrap(), "done");
        io::copy(&mut trace, &mut File::create(&copy).unwrap()).unwrap();
        assert!(child.wait().unwrap().success());

        let flat = report(&name);
        let all = [
            "connection 8",
            "handle 400000",
            "hung 1",
            "job 400000",
            "query 400000",
            "render 400000",
            "serve 1",
        ];
        assert!(counts(&flat) == all && flat["waited_ns"] == 0 && flat["lost"] == 0, "{flat}");
        let handle = row(&flat, "handle");
        assert!(handle["polls"] == 800_000 && handle["payload_sum"] == 800_000.0, "{handle}");
        assert!(handle["p99_ns"].is_u64() && handle["is_estimated"] == true, "{handle}");
        assert_eq!(row(&flat, "connection")["polls"], 400_008);

        let shed = handle["shed_calls"].as_u64().unwrap();
        assert!((200_000..399_000).contains(&shed), "{shed}");
        for part in ["job", "query", "render"] {
            assert_eq!(row(&flat, part)["shed_calls"], shed, "{part}");
        }
        let tree = outline(&report(&format!("{name} --tree")));
        assert!(
            tree.contains(&"    handle 400000".into())
                && tree.contains(&"      query 400000".into()),
            "{tree:?}"
        );
        let printed = range_trace(&format!("report {name}")).succeeds().out;
        assert!(
            printed.contains("% timed)") && printed.contains("calls came too quickly to time"),
            "{printed}"
        );
        if format == "json" {
            let events = events(&copy);
            let lives = |name| {
                events.iter().filter(|event| event["ph"] == "b" && event["name"] == name).count()
            };
            assert_eq!(["handle", "query", "job"].map(lives), [400_000 - shed as usize; 3]);
        }
        fs::remove_file(copy).unwrap();
    }
}

#[test]
fn futures_that_come_too_quickly_are_counted_and_later_ones_are_timed_again() {
    let mut program = server()(500_000);
    program.arg("queries");
    traced(program, "queries.pftrace");
    let flat = report("queries.pftrace");
    assert_eq!(counts(&flat), ["query 500000", "slow 1100"]);
    let query = row(&flat, "query");
    assert!(query["polls"] == 1_000_000 && query["shed_calls"].as_u64() > Some(0), "{query}");
    assert_eq!(row(&flat, "slow")["shed_calls"], 0);
}

#[test]
fn with_the_throttle_off_every_call_is_timed() {
    let mut program = server()(10_000);
    program.env("NVTX_RANGE_THROTTLE", "off");
    traced(program, "all.pftrace");
    let flat = report("all.pftrace");
    assert!(flat["shed_calls"] == 0 && row(&flat, "handle")["calls"] == 80_000, "{flat}");
}

fn kept(server: impl Fn(u64) -> Command, requests: u64, name: &str) -> PathBuf {
    let mut program = server(requests);
    program.envs([("NVTX_RANGE_TRACE_KEEP", " 500 kb\r"), ("NVTX_RANGE_THROTTLE", "off")]);
    traced(program, name)
}

#[test]
fn a_kept_trace_has_the_end_of_the_run_and_the_ranges_that_began_earlier() {
    let server = server();
    for name in ["kept.json", "kept.pftrace", "kept.pftrace.gz", "kept.json.gz"] {
        let length = kept(&server, 5000, name).metadata().unwrap().len();
        assert!((300_000..=500_100).contains(&length), "{name}: {length}");
        let printed = range_trace(&format!("report {name} --by id --format csv")).succeeds();
        assert!(
            printed.out.contains("id = 4999,")
                && !printed.out.contains("id = 0,")
                && printed.err.is_empty()
        );
        let tree = report(&format!("{name} --tree"));
        assert!(tree["is_cut_short"] == false && tree["unfinished"] == 0, "{name}: {tree}");
        let (tree, flat) = (outline(&tree), report(name));
        for line in ["serve 1", "  hung 1", "  connection 8"] {
            assert!(tree.contains(&line.into()), "{name}: {tree:?}");
        }
        let [handle, render] =
            ["handle", "render"].map(|name| row(&flat, name)["calls"].as_u64().unwrap());
        assert!(
            handle.abs_diff(render) <= 1 && row(&flat, "handle")["line"].is_u64(),
            "{name}: {flat}"
        );
    }
    let mut wrong = server(1);
    let printed = wrong
        .env("NVTX_RANGE_TRACE_KEEP", "30")
        .env("NVTX_RANGE_TRACE", scratch("wrong.json"))
        .succeeds();
    assert!(
        printed.err.contains("ignoring NVTX_RANGE_TRACE_KEEP=\"30\": write a time such as 30s")
    );
}

#[test]
#[ignore = "needs node and Perfetto"]
fn perfetto_pairs_every_end_of_a_kept_trace() {
    let server = server();
    for name in FORMATS.map(|format| format!("kept.{format}")) {
        let [open, lives] = query(
            &kept(&server, 5000, &name),
            [
                "SELECT count(*) || '' FROM slice WHERE dur < 0",
                "SELECT count(*) || '' FROM slice JOIN process_track t ON t.id = track_id WHERE slice.name = 'handle'",
            ],
        );
        assert_eq!(
            [&*open[0], &lives[0]],
            ["0", &row(&report(&name), "handle")["calls"].to_string()]
        );
    }
}
