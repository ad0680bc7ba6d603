//! Counts of evaluations and allocations. Times are for the benchmark.

use crate::support::{Build, Run, command};

#[test]
fn with_no_tool_nothing_is_evaluated_or_allocated() {
    for features in ["", "runtime"] {
        let mut program = command(Build::debug(features).program("lazy"));
        let printed = program.env("NVTX_RANGE_FILTER", "lazy").succeeds();
        assert_eq!((&*printed.out, &*printed.err), ("0 evaluated, 0 allocated, 3 timed\n", ""));
    }
}
