//! The filter's finer entries, the throttle and `capture_all`, which all act on the whole process.

use crate::support::{Build, Run, command};
use std::process::Command;

fn floods() -> impl Fn(&str, &str) -> Command {
    let binary = Build::debug("trace").program("floods");
    move |variable, value| {
        let mut program = command(&binary);
        program.env(format!("NVTX_RANGE_{variable}"), value);
        program
    }
}

#[test]
fn a_filter_picks_by_function_name_category_and_domain() {
    let floods = floods();
    let all = ["Tensor::matmul", "Tensor::shape", "cast<f32>", "cast<u8>", "rows 2"];
    for (filter, expected) in [
        ("floods", "01234"),
        ("-floods::Tensor::shape", "0234"),
        ("-floods::Tensor,floods::Tensor::matmul,floods", "0234"),
        ("-floods::cast", "014"),
        ("-name=*::shape", "0234"),
        ("-name=*::cast", "014"),
        ("name=*<u8>", "3"),
        ("name=rows {rows}", "4"),
        ("category=fwd", "04"),
        ("-domain=tensor", "23"),
        ("name=*::shape, -category=*, domain=tensor, floods", "123"),
    ] {
        let names = expected.bytes().map(|digit| format!("{}=1;", all[usize::from(digit - b'0')]));
        let printed = floods("FILTER", filter).arg("model").succeeds();
        assert_eq!(
            (printed.out.trim(), &*printed.err),
            (&*String::from_iter(names), ""),
            "{filter}"
        );
    }
}

#[test]
fn an_entry_that_matched_nothing_gets_one_warning_if_a_tool_listened() {
    let filter = "floods,-floods::tensor::shape,-name=*::shape, -domain=gpu";
    let printed = floods()("FILTER", filter).args(["model", "model"]).succeeds();
    let warnings = ["-floods::tensor::shape", "-domain=gpu"].map(|entry| {
        format!("range-core: {entry:?} in NVTX_RANGE_FILTER matched no range that ran\n")
    });
    assert_eq!(printed.err, warnings.concat());

    let mut unheard = command(Build::debug("runtime").program("floods"));
    assert_eq!(unheard.env("NVTX_RANGE_FILTER", filter).arg("model").succeeds().err, "");
    let mut replaced = command(Build::debug("trace").program("controls"));
    replaced.env("NVTX_RANGE_FILTER", "typo").args(["capture", "controls", "capture"]);
    assert_eq!(replaced.succeeds().err, "");
}

const MUTED: &str = "muted: tiny=1;tiny=1000;";

#[test]
fn a_site_stays_muted_until_the_throttle_is_set_again() {
    let steps = ["tiny", "tiny", "hour", "tiny", "nanosecond", "tiny", "off", "tiny"];
    let printed = floods()("THROTTLE", "3600 S").args(steps).succeeds().out;
    assert_eq!(
        Vec::from_iter(printed.lines()),
        [MUTED, "", "", MUTED, "", "tiny=3000;", "", "tiny=3000;"]
    );
}

#[test]
fn only_push_pop_is_muted_and_each_instantiation_by_itself() {
    let printed = floods()("THROTTLE", "3600s").args(["kinds", "casts", "open"]).succeeds().out;
    let expected = [
        "mark=3000;started=3000;",
        "cast<f32>=500;cast<u8>=1000;muted: cast<u8>=1;",
        "muted: nested=2;nested=2020;",
    ];
    assert_eq!(Vec::from_iter(printed.lines()), expected);
}

#[test]
fn the_summary_lists_a_site_that_was_muted_during_or_before_it() {
    let printed = floods()("THROTTLE", "3600s").args(["summary", "summary"]).succeeds().out;
    let list = "\nmuted by the throttle; later calls count as their callers' self time:\n  tiny\n";
    let (during, before) = printed.split_once("no ranges were recorded").unwrap();
    assert!(
        during.contains("  tiny (muted)\n") && during.ends_with(list) && before.ends_with(list),
        "{printed}"
    );
}

#[test]
fn a_malformed_duration_gets_one_warning_that_shows_a_right_one() {
    let printed = floods()("THROTTLE", "5").args(["tiny", "tiny"]).succeeds();
    assert_eq!(printed.out, "tiny=3000;\n".repeat(2));
    let warning =
        "range-core: ignoring NVTX_RANGE_THROTTLE: \"5\" is not a duration; write one like `5us`";
    assert!(
        printed.err.starts_with(warning) && printed.err.lines().count() == 1,
        "{}",
        printed.err
    );
}

#[test]
fn capture_all_gives_each_thread_its_own_tree() {
    let trees =
        String::from_iter((1..=4).map(|thread| format!("[thread {thread}]\njob\n  tiny\n")));
    assert_eq!(floods()("FILTER", "").arg("threads").succeeds().out, trees + "job=4;tiny=4;\n");
}
