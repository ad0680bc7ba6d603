use crate::support::roctx::Roctx;
use crate::support::{Build, Run, command};

const SDK: &str = "librocprofiler-sdk-roctx.so";
const CALLS: [&str; 10] = [
    "thread - loader",
    "start - 10000000001 request",
    "push - load a.csv (rows=3, shape=[2, 3], payload=4)",
    "push - parse",
    "mark - request (status=\"ok\")",
    "pop -",
    "pop -",
    "end - 10000000001",
    "mark - done",
    "mark - queue (value=0.5)",
];

#[test]
#[ignore = "needs a C compiler"]
fn it_attaches_when_rocprof_announces_itself_and_only_then() {
    let (program, [sdk, legacy]) =
        (Build::debug("roctx").program("amd"), [SDK, "libroctx64.so.0"].map(Roctx::new));
    let folder = sdk.library.parent().unwrap();
    let (preloaded, on_path) = (("LD_PRELOAD", &*sdk.library), ("LD_LIBRARY_PATH", folder));
    let without_marks = Vec::from_iter(CALLS.into_iter().filter(|call| !call.starts_with("mark")));
    for ((name, value), (way, path), expected) in [
        (("ROCPROF_MARKER_API_TRACE", "1"), preloaded, &CALLS[..]),
        (("ROCPROF_MARKER_API_TRACE", " True"), on_path, &CALLS),
        (("ROCTRACER_DOMAIN", "hip:roctx:"), ("LD_PRELOAD", &legacy.library), &CALLS[1..]),
        (("ROCTRACER_DOMAIN", "ROCTX"), on_path, &CALLS[1..]),
        (("ROCPROFILER_ROCTX_TRACE", "1"), on_path, &CALLS[1..]),
        (("ROCPROFSYS_SCRIPT_PATH", "/opt/rocm"), on_path, &CALLS),
        (("ROCPROF_KERNEL_RENAME", "1"), on_path, &without_marks),
        (("ROCPROF_MARKER_API_TRACE", "0"), preloaded, &[]),
        (("ROCTRACER_DOMAIN", "hip"), preloaded, &[]),
        (("UNRELATED", "1"), preloaded, &[]),
    ] {
        let printed = sdk.watch(command(&program).env(name, value).env(way, path)).succeeds();
        assert_eq!(sdk.calls(), expected, "{name}={value} {way}");
        assert_eq!([printed.out.trim(), &printed.err], [&*(!expected.is_empty()).to_string(), ""]);
    }
    sdk.watch(command(&program).arg("attach").env("LD_LIBRARY_PATH", folder)).succeeds();
    assert_eq!(sdk.calls(), CALLS);
}

#[test]
#[ignore = "needs a C compiler"]
fn the_first_rocprof_gets_no_range_that_began_before_the_runtime_did() {
    let legacy = Roctx::with_runtime("libroctx64.so.4");
    let mut program = command(Build::debug("roctx").program("amd_runtime"));
    legacy
        .watch(program.env("ROCTRACER_DOMAIN", "roctx").env("LD_PRELOAD", &legacy.library))
        .succeeds();
    assert_eq!(legacy.calls(), ["push - launch", "pop -"]);
}

#[test]
fn rocprof_without_the_library_or_the_feature_gets_one_warning() {
    for (features, cause) in [("roctx", SDK), ("runtime", "`roctx` feature")] {
        let mut program = command(Build::debug(features).program("amd"));
        let printed = program
            .arg("attach")
            .env("ROCPROF_MARKER_API_TRACE", "1")
            .env("LD_LIBRARY_PATH", "")
            .succeeds();
        assert!(printed.err.contains(cause) && printed.err.lines().count() == 1, "{}", printed.err);
        assert_eq!(printed.out, "false\n");
    }
}
