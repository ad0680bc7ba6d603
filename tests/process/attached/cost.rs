//! Counts of instructions and allocations. Times are for the benchmark.

use super::{FEATURE, debug};
use crate::support::tool::Tool;
use crate::support::{Build, Run, command, scratch};
use std::path::Path;

/// Instructions for each call, as the slope between two loop counts.
fn instructions(binary: &Path, leaf: &str, environment: &[(&str, &str)]) -> u64 {
    let [fewer, more] = ["10000", "20000"].map(|calls| {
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
    (more - fewer + 5000) / 10_000
}

/// Each leaf with its plain twin, and the most instructions that its range may add under the null tool.
///
/// The budgets are fixed. A change that needs a higher one has made ranges slower.
const BUDGETS: [(&str, &str, u64); 6] = [
    ("constant", "plain", 50),
    ("payload", "plain", 110),
    ("formatted", "plain", 550),
    ("fields", "plain", 198),
    ("counter", "plain", 280),
    ("future", "plain_future", 54),
];

#[test]
#[ignore = "needs libclang and valgrind"]
fn a_range_adds_few_instructions_under_a_tool() {
    let (binary, tool) = (Build::release(FEATURE).program("leaf"), Tool::new());
    let attached = [("NVTX_INJECTION64_PATH", tool.library.to_str().unwrap())];
    for (leaf, twin, budget) in BUDGETS {
        let added = instructions(&binary, leaf, &attached) - instructions(&binary, twin, &[]);
        assert!(added <= budget, "{leaf} adds {added}");
    }
    let unoptimized = debug(FEATURE).program("leaf");
    let added = instructions(&unoptimized, "constant", &attached)
        - instructions(&unoptimized, "plain", &[]);
    assert!(added <= 829, "a debug build adds {added}");
    // One site has a thousand instantiations, and the last one is the deepest in the map.
    for (leaf, budget) in [("first", 240), ("thousandth", 360)] {
        let all = instructions(&binary, leaf, &attached);
        assert!(all <= budget, "the {leaf} instantiation takes {all}");
    }
}

#[test]
#[ignore = "needs libclang and valgrind"]
fn a_range_that_nobody_wants_adds_few_instructions() {
    let (binary, tool) = (Build::release(FEATURE).program("leaf"), Tool::new());
    let attached = ("NVTX_INJECTION64_PATH", tool.library.to_str().unwrap());
    let states = [
        &[][..],
        &[attached, ("NVTX_RANGE_FILTER", "-leaf")],
        &[attached, ("NVTX_DISABLE", "1")],
        &[attached, ("NVTX_RANGE_FILTER", "-name=*")],
        &[attached, ("NVTX_RANGE_THROTTLE", "3600s")],
    ];
    // The throttle mutes no counter or future. A lazy option keeps its variable on the stack, which takes one more.
    for (leaf, twin, budget, states) in [
        ("constant", "plain", 7, &states[..]),
        ("payload", "plain", 8, &states),
        ("formatted", "plain", 8, &states),
        ("fields", "plain", 8, &states),
        ("counter", "plain", 8, &states[..4]),
        ("future", "plain_future", 7, &states[..4]),
        ("adapter", "iterator", 7, &states[..1]),
    ] {
        let plain = instructions(&binary, twin, &[]);
        for environment in states {
            let added = instructions(&binary, leaf, environment) - plain;
            assert!(added <= budget, "{leaf} adds {added} with {environment:?}");
        }
    }
}

#[test]
#[ignore = "needs valgrind"]
fn a_range_is_idle_while_the_program_only_listens() {
    let binary = Build::release("trace").program("leaf");
    let [marked, plain] = ["constant", "plain"]
        .map(|leaf| instructions(&binary, leaf, &[("NVTX_RANGE_LISTEN", "1")]));
    assert!(marked - plain <= 7, "it adds {}", marked - plain);
}

#[test]
#[ignore = "needs libclang and valgrind"]
fn a_span_takes_few_instructions() {
    let (binary, tool) = (Build::release("nvtx-dlopen,spans").program("leaf"), Tool::new());
    let attached = [("NVTX_INJECTION64_PATH", tool.library.to_str().unwrap())];
    let added = instructions(&binary, "span", &attached) - instructions(&binary, "plain", &[]);
    assert!(added <= 2400, "a span adds {added}");
}

#[test]
#[ignore = "needs libclang"]
fn the_way_to_nvtx_never_calls_the_allocator() {
    let mut program = command(debug("").program("lazy"));
    assert_eq!(program.succeeds().out, "0 evaluated, 0 allocated, 3 timed\n");
    program.env("NVTX_INJECTION64_PATH", Tool::new().library);
    assert_eq!(program.succeeds().out, "21 evaluated, 0 allocated, 3 timed\n");
}
