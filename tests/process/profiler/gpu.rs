//! GPU time, against the stand-ins for CUDA and CUPTI. Their work takes exactly as long as it is told to.

use super::{FORMATS, outline, range_trace, report, row, traced};
use crate::support::cuda::{self, MAJORS};
use crate::support::perfetto::query;
use crate::support::{Build, ROOT, Run, command, peak_megabytes, scratch};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const MS: u64 = 1_000_000;

pub struct Machine {
    program: PathBuf,
    cupti: PathBuf,
}

impl Machine {
    pub fn new(major: u32) -> Self {
        Self { program: Build::release("trace").program("gpu"), cupti: cuda::build(major) }
    }

    pub fn run(&self, cases: &str) -> Command {
        let mut command = command(&self.program);
        command.env("LD_LIBRARY_PATH", self.program.parent().unwrap()).env("CUPTI", &self.cupti);
        command.args(cases.split_whitespace());
        command
    }

    fn reporting(&self, cases: &str) -> Command {
        let mut command = self.run(cases);
        command.env("NVTX_RANGE_REPORT", "1");
        command
    }

    fn tree(&self, cases: &str) -> Value {
        traced(self.run(cases), "a.pftrace");
        report("a.pftrace --tree")
    }
}

fn nanos(report: &Value, name: &str, key: &str) -> u64 {
    row(report, name)[key].as_u64().unwrap()
}

/// Each row that has GPU time as its name, that time, and its own part of it.
fn gpu_times(report: &Value) -> Vec<String> {
    let rows = report["rows"].as_array().unwrap().iter().filter(|row| row["gpu_ns"] != 0);
    rows.map(|row| {
        format!("{} {} {}", row["name"].as_str().unwrap(), row["gpu_ns"], row["gpu_self_ns"])
    })
    .collect()
}

#[test]
#[ignore = "needs CUDA's headers"]
fn our_numbers_are_those_of_the_headers() {
    let mut checks = String::from("#include \"stand_in.h\"\n#include <stddef.h>\n");
    let mut constants = 0;
    for file in ["backends/cupti/src/abi.rs", "range-core/src/engine/sync.rs"] {
        let source = fs::read_to_string(Path::new(ROOT).join(file)).unwrap();
        for (comment, line) in source.lines().zip(source.lines().skip(1)) {
            let number = line
                .split_once(" = ")
                .and_then(|(_, rest)| rest.trim_end_matches(';').parse::<u32>().ok());
            let Some(number) = number else { continue };
            assert!(comment.starts_with("/// `"), "{line} has no C expression");
            constants += 1;
            for expression in comment.split('`').skip(1).step_by(2) {
                checks +=
                    &format!("_Static_assert(({expression}) == {number}, \"{expression}\");\n");
            }
        }
    }
    let file = scratch("checks.c");
    fs::write(&file, checks).unwrap();
    assert!(constants > 30);
    MAJORS
        .into_iter()
        .for_each(|major| _ = cuda::compiler(major).arg("-fsyntax-only").arg(&file).succeeds());
}

#[test]
#[ignore = "needs CUDA's headers"]
fn work_goes_to_the_range_that_launched_it_in_every_view() {
    for (major, format) in MAJORS.into_iter().zip(FORMATS) {
        traced(Machine::new(major).run("start steps outside wait"), &format!("a.{format}"));
        range_trace(&format!("merge a.{format} -o b.json")).succeeds();
        range_trace("merge b.json -o c.pftrace").succeeds();
        let view = |options| {
            let [a, b, c] = [&format!("a.{format}"), "b.json", "c.pftrace"]
                .map(|file| report(&format!("{file} {options}")));
            assert!(a == b && b == c, "{a}\n{b}\n{c}");
            a
        };
        let tree = view("--tree");
        let ranges =
            ["step 180010000 4000", "matmul 160000000 160000000", "norm 20000000 20000000"];
        let rest = ["GPU work outside any range 5000000 5000000", "read 6000 6000"];
        assert_eq!(gpu_times(&view("")), [&ranges[..], &rest].concat());
        assert_eq!(outline(&tree)[..3], ["step 2", "  matmul 2", "  norm 2"]);
        assert!(outline(&tree).contains(&"    waiting for the GPU 2".into()), "{tree}");
        assert!(nanos(&tree, "read", "self_ns") < nanos(&tree, "read", "time_ns") / 2);
        assert!(
            tree["gpu_busy_ns"].as_u64().unwrap().abs_diff(185_010_000) < MS
                && tree["gpu_dropped"] == 0
        );

        assert_eq!(
            gpu_times(&view("--by shape"))[..2],
            ["shape = 64 160000000 160000000", ranges[1]]
        );
        assert!(gpu_times(&view("--by batch")).contains(&"batch = 1 80000000 80000000".into()));
        assert!(gpu_times(&view("--threads"))[0].ends_with(" 185010000 185010000"));
        assert_eq!(gpu_times(&view("--slowest step")["calls"][0])[0], "step 90005000 2000");
        let kernels = view("--kernels");
        assert_eq!(outline(&kernels)[..4], ["step 2", "  memset 2", "matmul 2", "  gemm<float> 2"]);
        assert_eq!(
            [nanos(&kernels, "gemm<float>", "max_ns"), nanos(&kernels, "stray", "gpu_ns")],
            [80 * MS, 5 * MS]
        );
        assert_eq!(row(&kernels, "copy to the host")["payload_sum"], 6000.0);
    }
}

#[test]
#[ignore = "needs CUDA's headers"]
fn the_default_report_blames_the_launcher_also_after_a_signal() {
    let machine = Machine::new(13);
    for (cases, succeeds) in [("start steps", true), ("start steps interrupt", false)] {
        let printed = machine.reporting(cases).ends(succeeds).err;
        let heaviest = printed.split("where the time went:\n").nth(1).unwrap().lines();
        let [titles, first] = Vec::from_iter(heaviest.take(2))[..] else { panic!("{printed}") };
        assert!(
            titles.contains("gpu self")
                && first.contains(" 160 ms ")
                && first.contains("  matmul  "),
            "{printed}"
        );
        assert!(
            printed.contains("the GPU was busy for 180 ms") && !printed.contains("missing"),
            "{printed}"
        );
    }
    assert_eq!(
        machine.run("start stats steps reset steps summary").succeeds().out,
        "160ms 160ms\n"
    );
}

#[test]
#[ignore = "needs CUDA's headers"]
fn threads_streams_devices_futures_and_graphs_are_followed() {
    let machine = Machine::new(13);
    let tree = machine.tree("start streams");
    assert_eq!(gpu_times(&tree), ["request 1200001500 0", "shard 1200001500 1200001500"]);
    assert!((400 * MS..800 * MS).contains(&tree["gpu_busy_ns"].as_u64().unwrap()), "{tree}");

    assert_eq!(
        gpu_times(&machine.tree("start future")),
        ["accept 2000000 0", "serve 2000000 2000000"]
    );
    assert_eq!(gpu_times(&report("a.pftrace --by user"))[0], "user = 7 2000000 2000000");

    let tree = machine.tree("start graph");
    assert_eq!(gpu_times(&tree), ["replay 120000000 120000000"]);
    assert!(nanos(&tree, "replay", "time_ns") >= 59 * MS, "`sync` works again after the capture");
    assert_eq!(
        gpu_times(&machine.tree("start off steps on outside wait")),
        ["GPU work outside any range 5000000 5000000"]
    );
}

#[test]
#[ignore = "needs CUDA's headers"]
fn sync_spares_a_capture_with_no_cupti_too() {
    let printed = Machine::new(12)
        .reporting("start blocking-graph")
        .env("NVTX_RANGE_GPU", " Off")
        .succeeds()
        .err;
    assert!(printed.contains("replay") && !printed.contains("GPU"), "{printed}");
}

#[test]
#[ignore = "needs CUDA's headers"]
fn a_short_range_keeps_its_launches_and_a_full_queue_is_a_wait() {
    let machine = Machine::new(13);
    let tree = machine.tree("start rare wait");
    assert_eq!(gpu_times(&tree), ["loop 10000000 0", "rare 10000000 10000000"]);
    assert!(row(&tree, "rare")["is_estimated"] == true && row(&tree, "rare")["calls"] == 500_000);

    let tree = machine.tree("start queue wait");
    assert_eq!(outline(&tree)[0], "queue 1");
    assert!(
        outline(&tree)[1].starts_with("  waiting for the GPU")
            && nanos(&tree, "queue", "gpu_ns") == 1400 * MS,
        "{tree}"
    );
}

#[test]
#[ignore = "needs CUDA's headers"]
fn records_that_are_lost_are_counted() {
    let machine = Machine::new(12);
    let mut program = machine.run("start 1000 unfinished");
    program.env("STAND_IN_DROPS", "10");
    traced(program, "a.json");
    let flat = report("a.json");
    assert_eq!((&flat["gpu_dropped"], nanos(&flat, "flood", "gpu_ns")), (&101.into(), 90_000));
    assert!(
        range_trace("report a.json").succeeds().out.contains("101 kernels or copies are in no row")
    );
}

#[test]
#[ignore = "needs CUDA's headers"]
fn a_program_without_cuda_sees_no_change_and_cuda_is_never_started() {
    let machine = Machine::new(13);
    for (cases, expected) in [
        ("rest inspect", "libcuda false, libcupti false, started false\n"),
        ("load rest inspect", "libcuda true, libcupti true, started false\n"),
    ] {
        let printed = machine.reporting(cases).succeeds();
        assert!(
            printed.out == expected && !printed.err.to_lowercase().contains("gpu "),
            "{}{}",
            printed.out,
            printed.err
        );
    }
    assert!(machine.run("start rest inspect").succeeds().out.contains("libcupti false"));
}

#[test]
#[ignore = "needs CUDA's headers"]
fn another_profiler_gets_cupti_and_the_report_says_why() {
    let machine = Machine::new(13);
    cuda::compiler(13)
        .args("-shared -x c /dev/null -o".split(' '))
        .arg(scratch("libtorch_python.so"))
        .succeeds();
    for (cases, variable, reason) in [
        ("start steps subscribe", "NSYS_PROFILING_SESSION_ID", "Nsight has CUPTI"),
        ("start steps subscribe", "NV_COMPUTE_PROFILER_PERFWORKS_DIR", "Nsight has CUPTI"),
        ("start steps subscribe", "CUDA_INJECTION64_PATH", "another profiler has CUPTI"),
        ("torch start steps subscribe", "NONE", "left to PyTorch's profiler"),
        ("start steps torch rest subscribe", "NONE", "left to PyTorch's profiler"),
    ] {
        let printed = machine.reporting(cases).env(variable, "1").succeeds();
        assert_eq!(printed.out, "subscribed: 0\n", "{cases} {variable}");
        assert!(
            printed.err.contains("only the time of its launches: ") && printed.err.contains(reason),
            "{}",
            printed.err
        );
    }
    let printed = machine.run("start subscribe stats steps summary").succeeds().out;
    assert_eq!(printed, "subscribed: 0\n0ns 0ns\n");
    let printed = machine.run("start stats steps summary subscribe").succeeds().out;
    assert_eq!(printed, "160ms 160ms\nsubscribed: 0\n");
    let printed = machine.reporting("torch start steps").env("NVTX_RANGE_GPU", "on").succeeds().err;
    assert!(printed.contains("the GPU was busy for 180 ms"), "{printed}");
}

#[test]
#[ignore = "needs CUDA's headers"]
fn cupti_is_found_where_it_is_installed_or_else_missed() {
    let machine = Machine::new(12);
    let folder = machine.cupti.parent().unwrap();
    let mut at = machine.cupti.clone();
    let named = folder.join("named/cupti.so");
    for (variable, value, path) in [
        ("CUDA_HOME", folder.join("kit"), "kit/extras/CUPTI/lib64/libcupti.so.12"),
        (
            "VIRTUAL_ENV",
            folder.join("env [1]"),
            "env [1]/lib/python3.12/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12",
        ),
        ("NVTX_RANGE_CUPTI", named, "named/cupti.so"),
    ] {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::rename(&at, folder.join(path)).unwrap();
        at = folder.join(path);
        let printed = machine.reporting("start steps").env(variable, value).succeeds().err;
        assert!(printed.contains("the GPU was busy"), "{variable}: {printed}");
    }
    let mut program = machine.run("start steps");
    program.env("NVTX_RANGE_CUPTI", "nowhere.so").env("NVTX_RANGE_TRACE", scratch("a.json"));
    assert!(program.succeeds().err.contains("cannot load NVTX_RANGE_CUPTI: nowhere.so"));
    assert!(range_trace("report a.json").succeeds().out.contains("CUPTI was not found"));
}

#[test]
#[ignore = "needs CUDA's headers"]
fn launches_that_come_before_cupti_are_owned_up_to() {
    let machine = Machine::new(13);
    let at_once = |cases, gpu| {
        machine
            .reporting(cases)
            .env("STAND_IN_STARTS_AT_ONCE", "1")
            .env("NVTX_RANGE_GPU", gpu)
            .succeeds()
            .err
    };
    let late = "CUDA started before CUPTI did";
    for cases in ["rest start outside steps", "rest own-context outside steps"] {
        let printed = at_once(cases, "");
        assert!(printed.contains(late) && printed.contains("busy for 180 ms"), "{printed}");
    }
    for printed in [at_once("rest start steps", "on"), at_once("load rest own-context steps", "")] {
        assert!(
            printed.contains("busy for 180 ms")
                && !printed.contains(late)
                && !printed.contains("missing"),
            "{printed}"
        );
    }
}

#[test]
#[ignore = "needs CUDA's headers"]
fn a_failure_after_the_attach_is_reported() {
    let machine = Machine::new(13);
    for (failure, error) in [("fatal", Some(8)), ("flush", Some(999)), ("silent", None)] {
        let mut program = machine.reporting("start steps");
        let printed = program
            .env("STAND_IN_FAILS", failure)
            .env("NVTX_RANGE_TRACE", scratch("a.json"))
            .succeeds()
            .err;
        for printed in [printed, range_trace("report a.json").succeeds().out] {
            let has_error = error
                .is_none_or(|code| printed.contains(&format!("CUPTI gave the error {code}\n")));
            assert!(has_error && printed.contains(" launches have no GPU time"), "{printed}");
        }
    }
    assert_eq!(report("a.json")["gpu_launches_without_work"], 4);
    assert_eq!(machine.tree("start steps graph")["gpu_launches_without_work"], 0);
}

#[test]
#[ignore = "needs CUDA's headers"]
fn a_host_that_is_slow_and_never_synchronises_does_not_wait_in_its_launches() {
    let mut program = Machine::new(13).run("start decode");
    program.env("STAND_IN_HOST_COST", "150000");
    traced(program, "a.pftrace");
    let within = report("a.pftrace --tree --within forward");
    assert_eq!(outline(&within), ["forward 20"]);
}

#[test]
#[ignore = "needs CUDA's headers"]
fn cupti_is_never_refused_a_buffer_and_memory_stays_bounded() {
    let mut program = Machine::new(12).run("start backlog");
    let printed = program.env("NVTX_RANGE_TRACE", scratch("a.pftrace")).succeeds().out;
    assert!(peak_megabytes(&printed) < 120, "{printed}");
    assert_eq!(report("a.pftrace")["gpu_launches_without_work"], 800);
}

#[test]
#[ignore = "needs CUDA's headers"]
fn sync_works_after_a_capture_that_fails() {
    let mut program = Machine::new(13).run("start unjoined");
    program.env("STAND_IN_UNJOINED", "1");
    traced(program, "a.pftrace");
    assert!(nanos(&report("a.pftrace"), "synced", "time_ns") >= 49 * MS);
}

#[test]
#[ignore = "needs CUDA's headers"]
fn an_old_cupti_does_not_break_a_library_that_needs_a_newer_one() {
    let machine = Machine::new(12);
    let folder = machine.cupti.parent().unwrap();
    let newer = folder.join("env/lib/python3.12/site-packages/nvidia/cuda_cupti/lib");
    fs::create_dir_all(&newer).and(fs::create_dir_all(folder.join("kit/lib64"))).unwrap();
    fs::rename(&machine.cupti, folder.join("kit/lib64/libcupti.so.12")).unwrap();
    cuda::build_cupti(12, &newer.join("libcupti.so.12")).arg("-DNEWER").succeeds();
    let source = scratch("dependent.c");
    fs::write(&source, "void cuptiNewer(void); void dependent(void) { cuptiNewer(); }").unwrap();
    let mut cc = cuda::compiler(12);
    cc.arg(source).arg(newer.join("libcupti.so.12")).arg(format!("-Wl,-rpath,{}", newer.display()));
    cc.args(["-shared", "-fPIC", "-o"]).arg(scratch("libdependent.so")).succeeds();
    for environment in [folder.join("env"), "".into()] {
        let mut program = machine.reporting("start steps dependent");
        program.env("CUDA_HOME", folder.join("kit")).env("VIRTUAL_ENV", environment);
        let printed = program.succeeds().err;
        assert!(printed.contains("busy for 180 ms"), "{printed}");
    }
}

#[test]
#[ignore = "needs CUDA's headers"]
fn a_thread_may_leave_during_a_slow_attach() {
    let program = Build::release("trace").program("exit_race");
    let cupti = cuda::build(13);
    // A CUPTI that is named is loaded as it is, with its exit handlers.
    for named in [Path::new(""), &cupti] {
        for case in ["alone", "main returns", "main forks", "worker exits"] {
            let earliest = if case == "worker exits" { "80000" } else { "0" };
            for micros in [earliest, "60000"] {
                let mut program = command(&program);
                program.env("LD_LIBRARY_PATH", cupti.parent().unwrap());
                program.env("NVTX_RANGE_CUPTI", named).env("NVTX_RANGE_REPORT", "1");
                program.args([case, micros]).succeeds();
            }
        }
    }
}

/// With no GPU, the real CUPTI loads, spends a tenth of a second in `cuptiSubscribe`, and then fails.
#[test]
#[ignore = "needs CUDA's real libraries"]
fn the_real_libraries_survive_an_exit_or_a_fork_at_any_moment() {
    const NOBODY: u32 = 65_534;
    // As root, the driver would create device nodes. Another user needs the files where all can read them.
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    let libraries = std::env::var_os("CUDA_LIBRARIES").expect("scripts/test sets CUDA_LIBRARIES");
    for name in ["libcuda.so.1", "libcupti.so.13"] {
        fs::copy(Path::new(&libraries).join(name), folder.path().join(name)).unwrap();
    }
    let program = folder.path().join("exit_race");
    fs::copy(Build::release("trace").program("exit_race"), &program).unwrap();
    let is_root = folder.path().metadata().unwrap().uid() == 0;
    let cases = ["alone", "main returns", "main forks", "worker exits"].into_iter().cycle();
    for (run, case) in (0..200).zip(cases) {
        let mut program = command(&program);
        program.current_dir(&folder).args([case, &(run * run * 3).to_string()]);
        if is_root {
            program.uid(NOBODY).gid(NOBODY);
        }
        program.env("LD_LIBRARY_PATH", folder.path()).env("NVTX_RANGE_REPORT", "1").succeeds();
    }
}

#[test]
#[ignore = "needs CUDA's headers"]
fn a_forked_child_leaves_cupti_alone() {
    let printed = Machine::new(13).reporting("start steps fork steps").succeeds().err;
    assert!(
        printed.contains("before this process was forked") && printed.contains("busy for 360 ms"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs CUDA's headers"]
fn diff_fails_a_range_whose_kernels_have_grown() {
    let old = traced(Machine::new(13).run("start steps"), "old.json");
    let slower = fs::read_to_string(old)
        .unwrap()
        .replace("\"lasted ns\":80000000", "\"lasted ns\":100000000");
    fs::write(scratch("new.json"), slower).unwrap();
    range_trace("diff old.json old.json --fail-above 10%").succeeds();
    let printed = range_trace("diff old.json new.json --fail-above 10%").ends(false).out;
    assert!(printed.contains(" 160 ms   200 ms   +25.0%  matmul (too slow)"), "{printed}");
}

#[test]
#[ignore = "needs CUDA's headers"]
fn memory_is_bounded_over_ten_million_launches() {
    let machine = Machine::new(13);
    let printed = machine.reporting("start 10000000").succeeds();
    assert!(
        printed.err.contains("   1.00 s 10000000  flood") && !printed.err.contains("in no row"),
        "{}",
        printed.err
    );
    assert!(peak_megabytes(&printed.out) < 100, "{}", printed.out);
}

mod perfetto {
    use super::*;

    #[test]
    #[ignore = "needs CUDA's headers, node and Perfetto"]
    fn it_has_a_track_for_each_stream_and_a_flow_from_each_launch() {
        let machine = Machine::new(13);
        for name in FORMATS.map(|format| format!("a.{format}")) {
            let [tracks, flows] = query(&traced(machine.run("start steps graph"), &name), [
                "SELECT coalesce(thread.name, track.name) || ' ' || count(*) || ' ' || sum(dur) AS row FROM slice JOIN track ON track.id = track_id
                 LEFT JOIN thread_track ON thread_track.id = track_id LEFT JOIN thread USING (utid)
                 WHERE coalesce(thread.name, track.name) LIKE 'GPU %' GROUP BY coalesce(thread.name, track.name) ORDER BY row",
                "SELECT a.name || '>' || b.name || ' ' || count(*) AS row FROM flow JOIN slice o ON o.id = slice_out JOIN slice b ON b.id = slice_in
                 JOIN slice a ON a.id = o.parent_id GROUP BY a.name, b.name ORDER BY row",
            ]);
            assert_eq!(
                tracks,
                ["GPU 0 stream 7 8 180010000", "GPU 0 stream 9 6 120000000"],
                "{name}"
            );
            let expected = [
                "matmul>gemm<float> 2",
                "norm>norm 2",
                "read>copy to the host 2",
                "replay>left 3",
                "step>memset 2",
            ];
            assert_eq!(flows, expected, "{name}");
        }
    }
}
