//! Counts of instructions and allocations. Times are for the benchmark.

use super::{FEATURE, debug};
use crate::support::tool::Tool;
use crate::support::{Build, ROOT, Run, command, scratch};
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

/// A figure from the table of instructions in docs/performance.md.
fn published(row: &str, column: &str) -> u64 {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/performance.md")).unwrap();
    let table = &page[page.find("| Instructions |").unwrap()..];
    let cells = |row| {
        let line = table.lines().find(|line| line.starts_with(&format!("| {row} |"))).unwrap();
        line.split('|').map(str::trim)
    };
    let mut figures = cells("Instructions").zip(cells(row));
    figures.find(|figure| figure.0 == column).unwrap().1.parse().unwrap()
}

#[test]
#[ignore = "needs libclang and valgrind"]
fn a_range_adds_few_instructions() {
    let (binary, tool) = (Build::release(FEATURE).program("leaf"), Tool::new());
    let attached = ("NVTX_INJECTION64_PATH", tool.library.to_str().unwrap());
    let states = [
        ("idle", &[][..]),
        ("filtered out", &[attached, ("NVTX_RANGE_FILTER", "-leaf")]),
        ("idle", &[attached, ("NVTX_DISABLE", "1")]),
        ("null tool", &[attached]),
        ("filtered out", &[attached, ("NVTX_RANGE_FILTER", "-name=*")]),
        ("muted", &[attached, ("NVTX_RANGE_THROTTLE", "3600s")]),
    ];
    for (row, leaf, twin, states) in [
        ("constant name", "constant", "plain", &states[..]),
        ("payload", "payload", "plain", &states),
        ("formatted name", "formatted", "plain", &states),
        ("two numeric fields", "fields", "plain", &states),
        ("counter", "counter", "plain", &states[..5]),
        ("async function", "future", "plain_future", &states[..5]),
        ("iterator adapter", "adapter", "iterator", &states[..1]),
    ] {
        let plain = instructions(&binary, twin, &[]);
        for (column, environment) in states {
            let (added, limit) =
                (instructions(&binary, leaf, environment) - plain, published(row, column));
            assert!((1..=limit + limit / 10).contains(&added), "{row} adds {added}, {column}");
        }
    }
}

#[test]
#[ignore = "needs libclang and valgrind"]
fn the_thousandth_instantiation_takes_few_instructions_too() {
    let (binary, tool) = (Build::release(FEATURE).program("leaf"), Tool::new());
    let attached = [("NVTX_INJECTION64_PATH", tool.library.to_str().unwrap())];
    let [first, last] = ["first", "thousandth"].map(|leaf| instructions(&binary, leaf, &attached));
    assert!(first > 50 && last < 2 * first, "{first}, then {last}");
}

#[test]
#[ignore = "needs libclang"]
fn the_way_to_nvtx_never_calls_the_allocator() {
    let mut program = command(debug("").program("lazy"));
    assert_eq!(program.succeeds().out, "0 evaluated, 0 allocated, 3 timed\n");
    program.env("NVTX_INJECTION64_PATH", Tool::new().library);
    assert_eq!(program.succeeds().out, "21 evaluated, 0 allocated, 3 timed\n");
}
