//! Our files, as Perfetto's real trace processor reads them.

use super::{FORMATS, MODEL, counts, profiled, range_trace, report, row, traced};
use crate::support::perfetto::query;
use crate::support::{Run, scratch};
use std::process::Stdio;
use std::time::Duration;

const COUNTS: &str = "SELECT name || ' ' || count(*) FROM slice
    WHERE name NOT IN ('mark', 'waiting for range-trace') AND dur >= 0 GROUP BY name ORDER BY name";

#[test]
#[ignore = "needs node and Perfetto"]
fn it_agrees_with_the_summary_and_values_arrive_typed() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("model.{format}")) {
        let file = traced(profiled("model"), &name);
        let [found, times, fields, counters, threads, depths] = query(&file, [
            COUNTS,
            "SELECT sum(dur) || '' FROM slice WHERE name IN ('matmul', 'request') GROUP BY name ORDER BY name",
            "SELECT substr(key, instr(key, '.') + 1) || ' ' || replace(value_type, 'uint', 'int') || ' ' || display_value AS row
             FROM slice JOIN args USING (arg_set_id) WHERE name IN ('typed', 'mark') AND key GLOB '[ad][re]*.*' ORDER BY row",
            "SELECT substr(name, 1, 4) || ' ' || value FROM counter JOIN counter_track t ON t.id = track_id
             WHERE name != 'cpu-clock' ORDER BY ts",
            "SELECT DISTINCT thread.name FROM slice JOIN thread_track t ON t.id = track_id JOIN thread USING (utid) ORDER BY 1",
            "SELECT name || ' ' || max(depth) FROM slice WHERE name IN ('matmul', 'recurse', 'request') GROUP BY name",
        ]);
        let ours = report(&name);
        assert!(found == MODEL && counts(&ours) == MODEL, "{name}: {found:?}");
        for (time, range) in times.iter().zip(["matmul", "request"]) {
            assert!(
                time.parse::<u64>()
                    .unwrap()
                    .abs_diff(row(&ours, range)["total_ns"].as_u64().unwrap())
                    < 10,
                "{name}: {range}"
            );
        }
        let expected = [
            "arg domain string own",
            "dims[0] int 5",
            "dims[1] int 6",
            "half real 0.5",
            "huge string 18446744073709551615",
            "minus int -4",
            "n int 3",
            "payload string 18446744073709551615",
            "status string done",
            "text string a\"b",
            "yes bool true",
        ];
        assert_eq!(fields, expected, "{name}");
        assert_eq!(counters, ["queu 1.0", "queu 5.0", "queu 3.0", "load 0.25"], "{name}");
        assert_eq!(threads, ["a worker with a long name", "main"], "{name}");
        assert_eq!(depths, ["matmul 2", "recurse 4", "request 0"], "{name}");
    }
}

#[test]
#[ignore = "needs node and Perfetto"]
fn merged_ranks_are_aligned_and_apart() {
    let profiled = profiled();
    let mut first =
        profiled("model job=500").env("NVTX_RANGE_TRACE", scratch("a.json")).spawn().unwrap();
    traced(profiled("job=100 model"), "b.json");
    assert!(first.wait().unwrap().success());
    traced(profiled("flood=1 job=1"), "later.pftrace");
    let jobs = ["a.json", "b.json", "later.pftrace"]
        .map(|name| row(&report(name), "job")["total_ns"].as_u64().unwrap() / 1000);

    for name in FORMATS.map(|format| format!("job.{format}")) {
        // The same file twice has the same process id twice.
        let file = scratch(&name);
        range_trace(&format!("merge later.pftrace a.json b.json b.json -o {name}")).succeeds();
        let [found, times, order] = query(
            &file,
            [
                COUNTS,
                "SELECT (sum(dur) / 1000) || '' FROM slice JOIN process_track t ON t.id = track_id WHERE slice.name = 'job' GROUP BY upid ORDER BY sum(dur)",
                "SELECT name FROM slice WHERE name IN ('model', 'flood') ORDER BY ts",
            ],
        );
        assert!(
            found == counts(&report(&name)) && found.contains(&"step 3000".into()),
            "{name}: {found:?}"
        );
        let mut expected = [jobs[0], jobs[1], jobs[1], jobs[2]];
        expected.sort();
        assert!(
            times.len() == 4
                && times.iter().zip(expected).all(|(time, own)| time
                    .parse::<u64>()
                    .unwrap()
                    .abs_diff(own)
                    <= 1),
            "{name}: {times:?}"
        );
        assert_eq!(order, ["model", "model", "model", "flood"], "{name}");
    }
}

#[test]
#[ignore = "needs node and Perfetto"]
fn a_file_at_its_limit_balances() {
    let profiled = profiled();
    for name in FORMATS.map(|format| format!("flood.{format}")) {
        let (file, mut program) = (scratch(&name), profiled("flood=5000"));
        program.env("NVTX_RANGE_TRACE", &file).env("NVTX_RANGE_TRACE_LIMIT", "50kB").succeeds();
        let [mut found] = query(&file, [COUNTS]);
        assert_eq!(found.remove(1), "the trace reached its limit 1");
        assert_eq!(found, counts(&report(&name)));
    }
}

#[test]
#[ignore = "needs node and Perfetto"]
fn a_wait_for_the_writer_is_on_the_timeline_and_in_no_self_time() {
    // The recording goes to a pipe that nobody reads for a while.
    let (mut program, pipe) = (profiled()("flood=500000"), scratch("pipe.pftrace"));
    std::os::unix::fs::symlink("/dev/stdout", &pipe).unwrap();
    let child = program.env("NVTX_RANGE_TRACE", pipe).stdout(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_secs(3));
    let file = scratch("waits.pftrace");
    std::fs::write(&file, child.wait_with_output().unwrap().stdout).unwrap();

    let [waited, found] = query(
        &file,
        [
            "SELECT sum(dur) || '' FROM slice WHERE name = 'waiting for range-trace' AND depth = 1",
            COUNTS,
        ],
    );
    assert_eq!(found, ["flood 1", "tiny 500000"]);
    let ours = report("waits.pftrace");
    assert_eq!(waited, [ours["waited_ns"].to_string()]);
    let nanos = |range, key| row(&ours, range)[key].as_u64().unwrap();
    let waited = ours["waited_ns"].as_u64().unwrap();
    assert!(waited > 0 && nanos("flood", "self_ns") + waited <= nanos("flood", "total_ns"));
    assert!(nanos("flood", "time_ns") + waited <= nanos("flood", "total_ns"));
    assert!(range_trace("report waits.pftrace").succeeds().out.contains("threads waited "));
}
