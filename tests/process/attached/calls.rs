//! The exact calls to NVTX, as the tests' own tool sees them.

use super::debug;
use crate::support::tool::{Tool, count};
use crate::support::{Build, Run, command, peak_megabytes, scratch, trace};
use std::fs;

fn setup(program: &str) -> (Tool, std::path::PathBuf) {
    let build = debug("trace");
    (Tool::new(), build.program(program))
}

#[test]
#[ignore = "needs libclang"]
fn each_constant_is_announced_once_and_a_formatted_name_never() {
    let (tool, showcase) = setup("showcase");
    let calls = tool.calls(&mut command(showcase)).join("\n");
    let category = calls.split("category io ").nth(1).unwrap().split(' ').next().unwrap();
    assert_eq!(calls.replace(category, "N"), include_str!("showcase.calls").trim_end());
}

#[test]
#[ignore = "needs libclang"]
fn with_null_handles_the_text_itself_is_passed() {
    let (tool, showcase) = setup("showcase");
    for (nulls, domain) in [("strings", "gpu"), ("all", "-")] {
        let calls = tool.calls(command(&showcase).env("TOOL_NULL", nulls));
        assert!(calls.contains(&format!("push {domain} capture")), "{calls:?}");
        assert_eq!(
            (count(&calls, "push"), count(&calls, "register"), count(&calls, "create")),
            (8, 5, 2)
        );
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_range_closes_where_it_opened_whatever_changes_inside() {
    let (tool, controls) = setup("controls");
    let mut program = command(controls);
    program.env("LATE_TOOL", &tool.library).args([
        "ask",
        "attach",
        "ask",
        "off",
        "on",
        "-controls",
        "",
    ]);
    assert_eq!(count(&tool.calls_if_attached(&mut program), "push"), 3);
    assert_eq!(program.succeeds().out, "true false\ntrue true\n");
}

#[test]
#[ignore = "needs libclang"]
fn a_variable_that_names_no_tool_is_harmless() {
    let (_, controls) = setup("controls");
    let run = |path| command(&controls).env("NVTX_INJECTION64_PATH", path).arg("run").succeeds();
    assert_eq!(run("").out, "\n");
    for path in ["/no/such/tool.so", "Cargo.toml", "libm.so.6"] {
        let printed = run(path);
        let is_told = printed.err.contains("will see no ranges: ") && printed.err.contains(path);
        assert!(
            is_told && printed.err.lines().count() == 1 && printed.out == "\n",
            "{}",
            printed.err
        );
    }
}

#[test]
#[ignore = "needs libclang"]
fn hard_cases_balance_in_nvtx_and_the_recorder_at_once() {
    let (tool, stress) = setup("stress");
    let file = scratch("trace.json");
    let run = |case| tool.calls(command(&stress).env("SIZE", "10000").arg(case).arg(&file));
    for (case, ranges) in [("race", 64), ("nested", 10_000), ("destructors", 6)] {
        let calls = run(case);
        assert_eq!(
            (count(&calls, "push"), trace::names(&trace::events(&file)).len()),
            (ranges, ranges)
        );
        assert_eq!(count(&calls, "register - nested") + count(&calls, "register d"), 1, "{case}");
        assert!(count(&calls, "create") <= 1 && count(&calls, "category") <= 1);
    }
    assert!(count(&run("allocator"), "push") > 8000);
    assert_eq!(count(&run("forks"), "mark - #in child"), 200);
    assert_eq!(trace::names(&trace::events(&file)), ["leaf"; 200]);
}

#[test]
#[ignore = "needs libclang"]
fn a_million_names_leave_memory_flat() {
    let (tool, stress) = setup("stress");
    let [few, many] = ["1000", "1000000"].map(|size| {
        let mut program = command(&stress);
        program.env("NVTX_INJECTION64_PATH", &tool.library).env("SIZE", size).arg("names");
        peak_megabytes(&program.succeeds().out)
    });
    assert!(many <= few + 1, "{few} MB became {many}");
}

#[test]
#[ignore = "needs libclang"]
fn ten_thousand_sites_register_and_switch() {
    let (source, binary) = (scratch("sites.rs"), scratch("sites"));
    let functions = (0..100).map(|f| {
        let marks =
            String::from_iter((0..100).map(|n| format!("range_core::nvtx_mark!(\"{f} {n}\");")));
        format!("(|| {{ {marks} }})();")
    });
    let functions = String::from_iter(functions);
    fs::write(&source, format!("fn main() {{ for on in [true, false, true] {{ range_core::set_enabled(on); {functions} }} }}")).unwrap();
    let build = debug("");
    build.rustc(&source, "2024").arg("-o").arg(&binary).succeeds();
    let calls = Tool::new().calls(&mut command(binary));
    assert_eq!((count(&calls, "register"), count(&calls, "mark")), (10_000, 20_000));
}

#[test]
#[ignore = "needs libclang"]
fn a_library_and_its_host_nest_and_keep_their_categories_apart() {
    let (tool, host) = setup("plugin");
    let library = scratch("plugin.so");
    let mut rustc = debug("").rustc(&Build::source("plugin"), "2024");
    rustc.args(["--crate-type=cdylib", "-o"]).arg(&library).succeeds();
    let calls = tool.calls(command(host).arg(library));
    let ranges = calls.iter().filter(|call| call.starts_with('p'));
    let ranges =
        Vec::from_iter(ranges.map(|call| call.split_once(" category=").unwrap_or((call, ""))));
    let verbs = Vec::from_iter(ranges.iter().map(|range| range.0));
    assert_eq!(verbs, ["push shared #host", "push shared #library", "pop shared", "pop shared"]);
    assert_ne!(ranges[0].1, ranges[1].1);
}

#[test]
#[ignore = "needs libclang"]
fn nvidias_crate_nests_with_ours() {
    let build = debug("neighbours");
    let mut calls = Tool::new().calls(command(build.program("neighbours")).arg("nvidia"));
    calls.retain(|call| call.starts_with('p'));
    assert_eq!(
        calls,
        ["push - #ours", "push - theirs", "push - #ours again", "pop -", "pop -", "pop -"]
    );
}

#[test]
#[ignore = "needs libclang"]
fn constants_are_registered_and_other_values_are_not() {
    let (tool, constants) = setup("constants");
    let mut calls = tool.calls(&mut command(constants));
    calls.retain(|call| call.starts_with("push"));
    let names = "#step,#kernel add,#second,#load,#many,#small,#conv,#local,#id,7,3".split(',');
    assert_eq!(calls, Vec::from_iter(names.map(|name| format!("push - {name}"))));
}
