use crate::support::{Build, Run, command};

const ALL: &str = "root io type iota \n";
const EXAMPLES: &str = "`app,-app::io` or `-name=*::shape,category=fwd,domain=io`";

#[test]
fn the_switch_works_from_code_and_the_environment() {
    let binary = Build::debug("trace").program("controls");
    let run = |disable| {
        let steps = ["ask", "capture", "off", "capture", "ask", "on", "capture", "run"];
        command(&binary).env("NVTX_DISABLE", disable).args(steps).succeeds().out
    };
    for off in ["", "0", " No\r", "OFF", "false"] {
        assert_eq!(run(off), format!("true false\n{ALL}\nfalse false\n{ALL}\n"), "{off:?}");
    }
    for on in ["1", " Yes\r", "ON", "true"] {
        assert_eq!(run(on), format!("false false\n\n\nfalse false\n{ALL}\n"), "{on:?}");
    }
    let printed = command(&binary).env("NVTX_DISABLE", "maybe").arg("capture").succeeds();
    assert_eq!(printed.out, ALL);
    assert_eq!(printed.err, "range-core: ignoring NVTX_DISABLE=\"maybe\": write 1 or 0\n");
}

#[test]
fn the_longest_match_of_a_filter_wins() {
    let binary = Build::debug("trace").program("controls");
    for (filter, expected) in [
        ("", ALL),
        ("controls", ALL),
        ("control", "\n"),
        ("controls::io", "io type \n"),
        ("-controls::io", "root iota \n"),
        ("controls::io::type,-controls::io,controls", "root type iota \n"),
        (" Controls , - controls :: io :: r#type ,\r\n", "root io iota \n"),
        ("controls,-controls", "\n"),
        ("-name=tiny {}", "root io type \n"),
        ("my-app", "\n"),
    ] {
        let from_code = command(&binary).args(["capture", filter, "capture"]).succeeds();
        assert_eq!(from_code.out, format!("{ALL}{expected}"), "{filter:?}");
        let from_outside =
            command(&binary).env("NVTX_RANGE_FILTER", filter).arg("capture").succeeds();
        assert_eq!(from_outside.out, expected, "{filter:?}");
        assert_eq!(from_outside.err.is_empty(), !["control", "my-app"].contains(&filter));
    }
}

#[test]
fn a_malformed_filter_is_an_error_or_one_warning() {
    let [live, inert] = ["trace", ""].map(|features| Build::debug(features).program("controls"));
    for bad in ["-", "--a", "a::", "::a", "a:b", "a b", "a::*", "a=debug", "-name= "] {
        let (bad, fault) = match bad.strip_suffix(' ') {
            Some(bad) => (bad, "has no text to match"),
            None if bad.contains('*') => (bad, "is not a module path; put `name=` before it"),
            None => (bad, "is not a module path"),
        };
        let error = format!("{bad:?} {fault}; a range filter looks like {EXAMPLES}\n");
        let filter = format!("controls,{bad}");
        let printed = command(&live).args(["controls::iota", &filter, "capture"]).succeeds();
        assert_eq!(printed.out, format!("{error}iota \n"));
        assert_eq!(
            command(&inert).args([&filter, "on", "ask"]).succeeds().out,
            format!("{error}false false\n")
        );

        let printed = command(&live).env("NVTX_RANGE_FILTER", filter).arg("capture").succeeds();
        assert_eq!(
            (&*printed.out, printed.err),
            (ALL, format!("range-core: ignoring NVTX_RANGE_FILTER: {error}"))
        );
    }
}

#[test]
fn a_profiler_without_the_feature_gets_one_warning() {
    let mut program = command(Build::debug("trace").program("controls"));
    let printed = program.env("NVTX_INJECTION64_PATH", "tool.so").args(["run", "run"]).succeeds();
    assert_eq!((&*printed.out, printed.err.lines().count()), ("\n\n", 1));
    assert!(printed.err.contains("`nvtx` feature"));
}

#[test]
fn the_example_backend_prints_the_tree_of_each_request() {
    let tree = |user| format!("request {user}\n  query\n    decode\n  reply\n    send\n");
    let binary = crate::support::scratch("request_tree");
    let source = std::path::Path::new("examples/request_tree.rs");
    let mut rustc = Build::debug("trace").rustc(source, "2024");
    rustc.arg("-o").arg(&binary).succeeds();
    assert_eq!(command(&binary).succeeds().out, tree("ann") + &tree("bob"));
}
