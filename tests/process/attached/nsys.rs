//! What real Nsight Systems records. `NSYS` is its path, if it is not on `PATH`.

use super::debug;
use crate::support::{Build, ROOT, Run, command, scratch, trace};
use std::path::{Path, PathBuf};
use std::process::Command;

fn nsys() -> Command {
    // Nsight reserves more address space than `command` allows.
    let mut nsys = Command::new("timeout");
    nsys.arg("300").arg(std::env::var_os("NSYS").unwrap_or("nsys".into()));
    nsys
}

/// An SQLite export, with a view `ranges` that has the names looked up.
struct Profile(PathBuf);

impl Profile {
    fn of(program: &Path, options: &[&str], arguments: &[&str]) -> Self {
        let database = scratch("profile.sqlite");
        let mut nsys = nsys();
        nsys.current_dir(database.parent().unwrap());
        nsys.args(
            "profile -t nvtx -s none --cpuctxsw=none --export sqlite -f true -o profile".split(' '),
        );
        nsys.args(options).arg(program).args(arguments).succeeds();
        let profile = Self(database);
        // The event types: 33 names a category, 34 is a mark, 59 push/pop, 60 start/end, and 75
        // creates a domain.
        profile.query(
            "CREATE VIEW ranges AS SELECT e.*, coalesce(e.text, s.value) AS name,
               (SELECT text FROM NVTX_EVENTS WHERE eventType = 75 AND domainId = e.domainId) AS domain,
               (SELECT text FROM NVTX_EVENTS WHERE eventType = 33 AND domainId = e.domainId
                  AND category = e.category) AS categoryName
             FROM NVTX_EVENTS e LEFT JOIN StringIds s ON s.id = e.textId
             WHERE eventType IN (34, 59, 60)",
        );
        profile
    }

    fn query(&self, sql: &str) -> Vec<String> {
        let rows =
            command("sqlite3").args(["-init", "/dev/null"]).arg(&self.0).arg(sql).succeeds().out;
        rows.lines().map(String::from).collect()
    }

    fn names(&self) -> Vec<String> {
        self.query("SELECT name FROM ranges GROUP BY name ORDER BY min(start)")
    }
}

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
    for name in ["step", "kernel add", "second", "conv"] {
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
    let table =
        nsys().args(["stats", "-r", "nvtx_sum", "-f", "csv"]).arg(&profile.0).succeeds().out;
    let calls = |name| {
        let row =
            table.lines().find(|row| row.ends_with(name)).unwrap_or_else(|| panic!("{table}"));
        row.split(',').nth(2).unwrap().parse::<u32>().unwrap()
    };
    assert_eq!(["pipeline::fill", "pipeline::sort", "merge sorted parts"].map(calls), [1; 3]);
    assert!(calls("pipeline::tokenize") > 30);
    // Whichever feature leads to Nsight, it sees the ranges that the recorder does.
    let events = trace::events(&profile.0.with_file_name("trace.json"));
    let mut recorded = trace::names(&events);
    recorded.sort_unstable();
    let seen = profile.query("SELECT name FROM ranges ORDER BY name");
    assert_eq!(Vec::from_iter(seen.iter().map(|name| name.split(" (").next().unwrap())), recorded);
}
