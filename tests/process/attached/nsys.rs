//! What real Nsight Systems records.

use super::debug;
use crate::support::nsys::{Profile, nsys};
use crate::support::{Build, ROOT, Run, scratch, trace};
use std::path::Path;

fn showcase(options: &[&str]) -> Profile {
    Profile::of(&debug("").program("showcase"), options, &[])
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn every_option_arrives_and_ranges_nest() {
    let profile = showcase(&[]);
    let rows = profile.query(
        "SELECT eventType, name, domain, categoryName, coalesce(uint64Value, int64Value, doubleValue),
           (SELECT count(*) FROM ranges o WHERE o.eventType = 59 AND o.start < r.start AND o.end > r.end)
         FROM ranges r ORDER BY start",
    );
    let round = [
        "59|showcase::load|io|read|3|1",
        "59|parse größe 日本|||-1.5|2",
        "59|showcase::fill<Par>||||1",
    ];
    let before = ["59|步骤 (n=2)|||-2|0", "59|capture|gpu|||0"];
    let after = ["60|queued ✓|io|read||0", "34|showcase::load|io|||0"];
    assert_eq!(rows, [&before[..], &round, &round, &after].concat());

    let colors = "SELECT DISTINCT printf('%X', color) FROM ranges WHERE eventType = 59 AND domainId > 0 ORDER BY 1";
    assert_eq!(profile.query(colors), ["FF008000", "FF76B900"]);
    assert_eq!(
        profile.query("SELECT name FROM ranges WHERE endGlobalTid != globalTid"),
        ["queued ✓"]
    );
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn a_constant_name_starts_a_capture() {
    let names = showcase(&["-c", "nvtx", "-p", "capture@gpu", "--capture-range-end=stop"]).names();
    assert_eq!(
        names[..4],
        ["capture", "showcase::load", "parse größe 日本", "showcase::fill<Par>"]
    );
    let names =
        showcase(&["-c", "nvtx", "-p", "showcase::fill<Par>", "--capture-range-end=stop"]).names();
    assert_eq!(names[0], "showcase::fill<Par>");
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn a_name_from_a_constant_starts_a_capture() {
    let program = debug("").program("constants");
    for name in ["step", "kernel add", "second", "small", "conv"] {
        let options = ["-c", "nvtx", "-p", name, "--capture-range-end=stop"];
        assert_eq!(Profile::of(&program, &options, &[]).names()[0], name);
    }
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn a_forked_child_has_the_right_names() {
    let program = debug("").program("hazards");
    let profile = Profile::of(&program, &["--trace-fork-before-exec=true"], &["fork"]);
    let rows = profile.query(
        "SELECT name, end IS NOT NULL, (SELECT text FROM NVTX_EVENTS WHERE eventType = 75
           AND domainId = r.domainId AND globalTid >> 24 = r.globalTid >> 24)
         FROM ranges r ORDER BY start",
    );
    let parent = ["load|1|io", "pushed|1|io", "started|1|"];
    let child = ["train|1|gpu", "load|1|io", "started|1|"];
    assert_eq!(rows, [parent, child].concat());
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn nsight_leaves_errno_alone() {
    let profile = Profile::of(&debug("").program("hazards"), &[], &["errno"]);
    assert_eq!(profile.query("SELECT count(*) FROM ranges WHERE name = 'plain'"), ["20000"]);
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn a_static_program_is_warned_and_runs_on() {
    let program = debug("").flag("-Ctarget-feature=+crt-static").program("showcase");
    let mut nsys = nsys();
    nsys.args("profile -t nvtx -s none --cpuctxsw=none -f true -o".split(' '));
    let printed = nsys.arg(scratch("profile")).arg(program).succeeds();
    let all = printed.out + &printed.err;
    assert_eq!(all.matches("will see no ranges: this program is linked statically").count(), 1);
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn the_throttle_leaves_a_thousand_of_a_million_and_every_slow_range() {
    let program = Build::release(super::FEATURE).program("floods");
    let counts = "SELECT name, count(*), count(end) FROM ranges GROUP BY 1 ORDER BY 1";
    let rows = Profile::of(&program, &["-e", "NVTX_RANGE_THROTTLE=5us"], &["flood"]).query(counts);
    assert_eq!(rows[..2], ["muted: tiny|1|0", "slow|100|100"]);
    // A batch in which the thread lost its processor for 5 ms is no flood, so there may be more.
    assert!(
        (1..10).any(|batches| rows[2] == format!("tiny|{batches}000|{batches}000")),
        "{rows:?}"
    );

    let rows = Profile::of(&program, &[], &["open"]).query(counts);
    assert_eq!(rows, ["muted: nested|2|0", "nested|2020|2020"]);
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn one_domain_can_be_excluded_while_others_record() {
    let names = showcase(&["--nvtx-domain-exclude=io"]).names();
    assert_eq!(names, ["步骤 (n=2)", "capture", "parse größe 日本", "showcase::fill<Par>"]);
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn tasks_that_change_threads_get_closed_ranges() {
    let profile = Profile::of(&debug("neighbours").program("neighbours"), &[], &["tokio"]);
    let counts =
        profile.query("SELECT name, eventType, count(*), count(end) FROM ranges GROUP BY 1, 2");
    assert_eq!(counts, ["call|60|16|16", "poll|59|336|336"]);
    assert_ne!(profile.query("SELECT count(*) FROM ranges WHERE endGlobalTid != globalTid"), ["0"]);
    let overlaps = "SELECT count(*) FROM ranges a JOIN ranges b USING (name, globalTid)
                    WHERE name = 'poll' AND a.start < b.start AND b.start < a.end";
    assert_eq!(profile.query(overlaps), ["0"]);
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn the_pipeline_shows_its_parallel_stages_only() {
    let pipeline = scratch("pipeline");
    let mut rustc = debug("trace").rustc(Path::new("examples/pipeline.rs"), "2024");
    rustc.env("CARGO_MANIFEST_DIR", ROOT).arg("-o").arg(&pipeline).succeeds();
    let profile = Profile::of(&pipeline, &[], &[]);
    for name in ["pipeline::fill", "pipeline::sort", "merge sorted parts"] {
        assert_eq!(profile.calls_in_summary(name), [1]);
    }
    assert!(profile.calls_in_summary("pipeline::tokenize")[0] > 30);
    // Whichever feature leads to Nsight, it sees the ranges that the recorder does.
    let events = trace::events(&profile.0.with_file_name("trace.json"));
    let mut recorded = trace::names(&events);
    recorded.sort_unstable();
    let seen = profile.query("SELECT name FROM ranges ORDER BY name");
    assert_eq!(Vec::from_iter(seen.iter().map(|name| name.split(" (").next().unwrap())), recorded);
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn fields_records_counters_and_thread_names_arrive() {
    let program = debug("").program("values");
    let profile = Profile::of(&program, &[], &["showcase"]);
    let rows = profile
        .query("SELECT eventType, name, jsonText FROM ranges WHERE name != 'wide' ORDER BY start");
    let expected = [
        concat!(
            r#"59|layer|[{"index":1},{"offset":-1},{"scale":0.5},{"cached":"true"},{"dtype":"größe"},"#,
            r#"{"shape.len":2,"shape":[2,4]},{"strides.len":2,"strides":[-1,1]},{"none.len":0},"#,
            r#"{"path":"Some(\"a\")"}]"#
        ),
        r#"59|query|[{"rows":1},{"status":"ok"}]"#,
        "59|with payload|",
        r#"34|with payload|{"hit":"true"}"#,
        "60|fetch 2|",
        r#"34|fetch 2|{"bytes":512}"#,
        r#"60|request|[{"user":"a"},{"payload":1}]"#,
        r#"34|request|{"code":200}"#,
    ];
    assert_eq!(rows[1..], expected);
    assert_eq!(profile.calls_in_summary("layer"), [2]);
    assert_eq!(
        profile.query("SELECT name FROM ranges WHERE eventType != 34 AND end IS NULL"),
        [""; 0]
    );

    let samples = profile.query(
        "SELECT s.value, coalesce(intVal, doubleVal) FROM GENERIC_EVENTS JOIN GENERIC_EVENT_DATA
           USING (genericEventId) JOIN GENERIC_EVENT_TYPES t USING (typeId)
         JOIN StringIds s ON s.id = t.nameId ORDER BY timestamp",
    );
    assert_eq!(samples, ["queue depth|3", "queue depth|4", "loss|0.25"]);
    let thread = "SELECT DISTINCT value FROM ranges JOIN ThreadNames USING (globalTid)
                  JOIN StringIds ON id = nameId WHERE name = 'layer'";
    assert_eq!(profile.query(thread), ["the main thread of rank 0"]);

    let options = ["-c", "nvtx", "-p", "layer@model", "--capture-range-end=stop"];
    let first = "SELECT substr(jsonText, 1, 12) FROM ranges ORDER BY start LIMIT 1";
    assert_eq!(Profile::of(&program, &options, &["showcase"]).query(first), [r#"[{"index":0}"#]);
}

#[test]
#[ignore = "needs libclang and Nsight Systems"]
fn the_largest_values_lose_no_range_and_an_excluded_domain_evaluates_none() {
    let program = debug("").program("values");
    let rows = Profile::of(&program, &[], &["huge"]).query(
        "SELECT json_array_length(jsonText), instr(jsonText, '…') > 0 FROM ranges
         WHERE end IS NOT NULL ORDER BY start",
    );
    assert_eq!(rows, ["33|1", "32|1", "33|1", "32|1", "33|0", "32|0"]);
    let names = Profile::of(&program, &["--nvtx-domain-exclude=model"], &["excluded"]).names();
    assert_eq!(names, ["evaluated 0"]);
}
