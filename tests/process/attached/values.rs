//! Fields, recorded values, counters and names, as the tests' own tool sees them.

use super::debug;
use crate::support::tool::{Tool, count};
use crate::support::{Run, command};
use std::process::Command;

fn program(case: &str) -> Command {
    let mut program = command(debug("").program("values"));
    program.arg(case);
    program
}

/// The calls, less those that only announce something.
fn calls(program: &mut Command) -> Vec<String> {
    let mut calls = Tool::new().calls(program);
    calls.retain(|call| !call.starts_with("register") && !call.starts_with("create"));
    calls
}

#[test]
#[ignore = "needs libclang"]
fn they_arrive_typed_in_the_layouts_of_the_headers() {
    let expected = [
        "thread - 1 the main thread of rank 0",
        "device - 1 second",
        "stream - (nil) default",
        "push model #layer {index=0 offset=-1 scale=0.5 cached=false dtype='größe' shape=[2,3,] \
         strides=[-1,1,] none=[] path='Some(\"a\")'}",
        "pop model",
        "push model #layer {index=1 offset=-1 scale=0.5 cached=true dtype='größe' shape=[2,4,] \
         strides=[-1,1,] none=[] path='Some(\"a\")'}",
        "pop model",
        "push - #query",
        "push - #with payload i64=7",
        "mark - #with payload {hit=true}",
        "pop -",
        "pop - {rows=1 status='ok'}",
        "start - 1 fetch 2",
        "mark - fetch 2 {bytes=512}",
        "end - 1",
        "start - 2 #request {user='a' payload=1}",
        "mark - #request {code=200}",
        "end - 2",
        "sample server queue depth 3",
        "sample server queue depth 4",
        "sample - loss 0.25",
        "mark - #wide {n=1}",
        "mark - #wide {n=2}",
        "mark - #wide {n=3.40282e+38}",
        "mark - #wide {n=3}",
    ];
    assert_eq!(calls(&mut program("showcase")), expected);
}

#[test]
#[ignore = "needs libclang"]
fn a_tool_without_extensions_gets_text_and_marks() {
    let calls = calls(program("showcase").env("TOOL_OLD", "1"));
    for expected in [
        "push model layer (index=1, offset=-1, scale=0.5, cached=true, dtype=\"größe\", shape=[2, 4], \
         strides=[-1, 1], none=[], path=\"Some(\\\"a\\\")\")",
        "mark - query (status=\"ok\")",
        "mark - fetch 2 (bytes=512)",
        "start - 2 request (user=\"a\") i64=1",
        "mark server #queue depth u64=4",
    ] {
        assert!(calls.iter().any(|call| call == expected), "{expected} in {calls:#?}");
    }
    assert_eq!((count(&calls, "push"), count(&calls, "start")), (4, 2));
}

#[test]
#[ignore = "needs libclang"]
fn the_largest_values_are_cut_and_lose_no_range() {
    let new = calls(&mut program("huge"));
    let old = calls(program("huge").env("TOOL_OLD", "1"));
    assert_eq!([&new, &old].map(|calls| count(calls, "push")), [6, 6]);
    assert_eq!(new[0].matches("é…'").count(), 32);
    assert!(old.iter().filter(|call| call.starts_with("mark")).all(|call| call.contains('…')));
}

#[test]
#[ignore = "needs libclang"]
fn nothing_is_evaluated_for_an_excluded_domain() {
    let calls = calls(program("excluded").env("TOOL_EXCLUDE", "model"));
    assert_eq!(calls, ["mark - evaluated 0"]);
}

#[test]
#[ignore = "needs libclang"]
fn a_late_tool_learns_the_names_of_living_threads() {
    let tool = Tool::new();
    let calls = tool.calls_if_attached(program("late").env("LATE_TOOL", &tool.library));
    assert_eq!(calls, ["thread - 1 main"]);
}

#[test]
#[ignore = "needs libclang and valgrind"]
fn valgrind_finds_no_fault_in_the_blobs() {
    let (tool, binary) = (Tool::new(), debug("").program("values"));
    for case in ["showcase", "huge"] {
        let mut valgrind = command("valgrind");
        valgrind.args([
            "-q",
            "--error-exitcode=1",
            "--leak-check=full",
            "--errors-for-leak-kinds=definite",
        ]);
        valgrind.arg(&binary).arg(case).env("TOOL_LOG", &tool.log);
        valgrind.env("NVTX_INJECTION64_PATH", &tool.library).succeeds();
    }
}
