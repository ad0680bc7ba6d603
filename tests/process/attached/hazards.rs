//! Ranges that must not disturb the program: its `errno`, stack, memory, threads and children.

use super::{FEATURE, debug};
use crate::support::tool::{Tool, count};
use crate::support::{Build, Run, command};

#[test]
#[ignore = "needs libclang"]
fn a_child_registers_anew_and_ends_only_its_own_ranges() {
    let calls = Tool::new().calls(command(debug("").program("hazards")).arg("fork"));
    let twice = ["create io", "end - 1", "push io #load", "register - started", "register io load"];
    assert!(twice.iter().all(|call| count(&calls, call) == 2), "{calls:?}");
    assert_eq!(
        ["push gpu #train", "pop", "start - 1 #started"].map(|call| count(&calls, call)),
        [1, 4, 2]
    );
}

#[test]
#[ignore = "needs libclang"]
fn no_range_of_the_parent_reaches_the_tool_in_a_child() {
    let calls =
        Tool::new().calls(command(debug("").program("hazards")).arg("fork in values")).join("\n");
    assert_eq!(
        ["in_child=false", "in_child=true"].map(|field| calls.matches(field).count()),
        [3, 0],
        "{calls}"
    );
}

#[test]
#[ignore = "needs libclang"]
fn errno_stays_as_it_was() {
    let (program, tool) = (debug("trace").program("hazards"), Tool::new());
    let no_tool = std::path::PathBuf::from("/no/such/tool.so");
    for library in [&tool.library, &no_tool, &"".into()] {
        for arguments in [&["errno"][..], &["errno", "/dev/null"]] {
            command(&program).env("NVTX_INJECTION64_PATH", library).args(arguments).succeeds();
        }
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_tool_may_use_the_switch_and_wait_for_marked_threads() {
    let (program, tool) = (debug("").program("hazards"), Tool::new());
    // A tool that hasn't finished starting can't be given the other thread's range.
    for (when, loads) in
        [("create", 3), ("register", 3), ("push", 3), ("pop", 3), ("initialize", 2)]
    {
        let calls = tool.calls(command(&program).arg("callback").env("WHEN", when));
        assert_eq!((count(&calls, "push io #load"), count(&calls, "mark")), (loads, 0), "{when}");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_formatted_range_needs_little_stack_in_a_debug_build() {
    let (mut program, tool) = (command(debug("").program("hazards")), Tool::new());
    program.env("NVTX_INJECTION64_PATH", tool.library).env("TOOL_LOG", "/dev/null");
    let printed = program.arg("stack").succeeds().out;
    let bytes = Vec::from_iter(printed.lines().map(|bytes| bytes.parse::<u32>().unwrap()));
    // The depth of a plain range is that of the tool's own buffers.
    let kilobytes = [1, 2].map(|form| (bytes[form] - bytes[0]) / 1024);
    assert!(kilobytes[0] < 7 && kilobytes[1] < 12, "{kilobytes:?}");
}

#[test]
#[ignore = "needs libclang and valgrind"]
fn valgrind_finds_nothing() {
    let tool = Tool::new();
    for build in [debug(""), Build::release(FEATURE)] {
        let [showcase, controls] = ["showcase", "controls"].map(|name| build.program(name));
        for (program, variable, value, pushes) in [
            (&showcase, "NVTX_DISABLE", "", 8),
            (&showcase, "NVTX_DISABLE", "1", 0),
            (&showcase, "NVTX_RANGE_FILTER", "not a filter", 8),
            (&controls, "NVTX_RANGE_FILTER", "controls", 3),
        ] {
            let mut valgrind = command("valgrind");
            valgrind.args([
                "--error-exitcode=1",
                "--leak-check=full",
                "--errors-for-leak-kinds=definite",
            ]);
            valgrind.env(variable, value).arg(program).args(["controls", "", "run"]);
            assert_eq!(count(&tool.calls(&mut valgrind), "push"), pushes);
        }
    }
}
