//! Counts of instructions, evaluations and allocations. Times are for the benchmark.

use crate::support::tool::Tool;
use crate::support::{Build, Run, command, scratch};
use std::path::Path;

/// Instructions for each call, as the slope between two loop counts.
fn instructions(binary: &Path, leaf: &str, environment: &[(&str, &str)]) -> u64 {
    let [fewer, more] = ["100000", "200000"].map(|calls| {
        let mut valgrind = command("valgrind");
        valgrind
            .arg("--tool=callgrind")
            .arg(format!("--callgrind-out-file={}", scratch("out").display()));
        let report = valgrind
            .arg(binary)
            .args([leaf, calls])
            .envs(environment.iter().copied())
            .succeeds()
            .err;
        report.split("Collected : ").nth(1).unwrap().lines().next().unwrap().parse::<u64>().unwrap()
    });
    (more - fewer + 50_000) / 100_000
}

#[test]
#[ignore = "needs libclang and valgrind"]
fn a_range_adds_few_instructions() {
    let build = Build::release("nvtx");
    let (binary, tool) = (build.program("leaf"), Tool::new(&build));
    let attached = ("NVTX_INJECTION64_PATH", tool.library.to_str().unwrap());
    let plain = instructions(&binary, "plain", &[]);
    for idle in
        [&[][..], &[attached, ("NVTX_RANGE_FILTER", "-leaf")], &[attached, ("NVTX_DISABLE", "1")]]
    {
        for (leaf, limit) in [("constant", 7), ("payload", 10), ("formatted", 10)] {
            let added = instructions(&binary, leaf, idle) - plain;
            assert!((1..=limit).contains(&added), "{leaf} adds {added} with {idle:?}");
        }
    }
    let adapter = instructions(&binary, "adapter", &[]) - instructions(&binary, "iterator", &[]);
    assert!((1..=7).contains(&adapter), "an adapter adds {adapter}");
    let active = instructions(&binary, "constant", &[attached]) - plain;
    assert!((20..=87).contains(&active), "under a tool, a range adds {active}");
}

#[test]
fn with_no_tool_nothing_is_evaluated_or_allocated() {
    for features in ["", "runtime"] {
        let mut program = command(Build::debug(features).program("lazy"));
        let printed = program.env("NVTX_RANGE_FILTER", "lazy").succeeds();
        assert_eq!((&*printed.out, &*printed.err), ("0 evaluated, 0 allocated, 3 timed\n", ""));
    }
}

#[test]
#[ignore = "needs libclang"]
fn the_way_to_nvtx_never_calls_the_allocator() {
    let build = Build::debug("nvtx");
    let mut program = command(build.program("lazy"));
    assert_eq!(program.succeeds().out, "0 evaluated, 0 allocated, 3 timed\n");
    program.env("NVTX_INJECTION64_PATH", Tool::new(&build).library);
    assert_eq!(program.succeeds().out, "18 evaluated, 0 allocated, 3 timed\n");
}
