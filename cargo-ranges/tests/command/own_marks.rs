//! Projects that depend on our crates already.

use crate::project::{Printed, Project, ROOT};
use std::process::Command;

#[test]
fn marks_keep_their_options_and_share_one_engine() {
    let project = Project::new(
        "marked",
        &format!(
            "[dependencies]\nranges = {{ package = 'range-core', path = '{ROOT}/range-core' }}"
        ),
    );
    project.file(
        "src/main.rs",
        r#"use ranges::nvtx_range;
        #[nvtx_range("named", crate = ranges)] fn own() { added() }
        #[nvtx_range(skip, crate = ranges)] fn skipped() WORK
        fn added() WORK
        fn main() { own(); skipped(); ranges::set_enabled(false); added(); }"#,
    );
    assert_eq!(
        project.ranges("run").tree(),
        ["    marked::added 1", "marked::main 1", "  named 1"]
    );
}

#[test]
fn every_crate_and_feature_of_ours_goes_on_working() {
    let dependencies = format!(
        "[dependencies]
        futures-core = '0.3'
        range-core = {{ path = '{ROOT}/range-core', features = ['catalog', 'nvtx-dlopen', 'stream'] }}
        range-trace.path = '{ROOT}/range-trace'
        tracing = {{ version = '0.1', default-features = false, features = ['std'] }}
        tracing-ranges.path = '{ROOT}/tracing-ranges'
        tracing-subscriber = {{ version = '0.3', default-features = false, features = ['registry'] }}"
    );
    let project = Project::new("whole", &dependencies);
    project.file(
        "src/main.rs",
        r#"use range_core::NvtxStream;
        use tracing_subscriber::prelude::*;
        range_core::nvtx_ids! { #[doc = "An item."] static ITEM = "item"; }
        fn _items(all: impl futures_core::Stream) -> impl futures_core::Stream { all.in_nvtx_range(&ITEM) }
        fn added() WORK
        fn main() {
            tracing_subscriber::registry().with(tracing_ranges::layer()).init();
            tracing::info_span!("span").in_scope(added);
            assert_eq!(range_trace::capture(added).names(), ["whole::added"]);
            assert!(range_core::catalog().to_markdown().contains("An item."));
        }"#,
    );
    let printed = project.ranges("run");
    assert_eq!(printed.err.matches("wall time").count(), 1);
    assert_eq!(printed.tree()[0], "  span 1");
    assert!(!printed.err.contains("is not the one"), "{}", printed.err);
    let program = project.ranges("build").out;
    let built = Printed::of(Command::new(program.trim()).env("NVTX_RANGE_REPORT", "1"), 0);
    assert_eq!(built.tree(), printed.tree());
}

#[test]
fn a_mark_that_counts_inline_still_obeys_the_switch_the_filter_and_new_backends() {
    let project = Project::new(
        "obedient",
        &format!(
            "[dependencies]\nrange-core.path = '{ROOT}/range-core'\nrange-trace.path = '{ROOT}/range-trace'"
        ),
    );
    project.file(
        "src/main.rs",
        r#"fn tiny() { std::hint::black_box(0); }
        fn many() { for _ in 0..100_000 { tiny() } }
        fn main() {
            many();
            range_core::set_enabled(false); many(); range_core::set_enabled(true);
            many();
            range_core::set_filter("-obedient::tiny").unwrap(); many(); range_core::set_filter("").unwrap();
            many();
            assert_eq!(range_trace::capture(many).names().len(), 100_001);
            let stats = range_trace::stats();
            many();
            assert_eq!(stats.summary().get("obedient::tiny").unwrap().calls, 100_000);
        }"#,
    );
    assert_eq!(project.ranges("run").calls("tiny"), 500_000);
}

#[test]
fn a_range_core_of_another_release_is_named_and_is_kept_if_ours_will_not_do() {
    let project = Project::new("older", "[dependencies]\nrange-core.path = 'outside/core'");
    project.package(
        "outside/core",
        "range-core",
        2021,
        "[dependencies]\nrange-macros.path = '../macros'",
    );
    project
        .package("outside/macros", "range-macros", 2021, "")
        .file("outside/macros/src/lib.rs", "");
    project
        .file("outside/core/src/lib.rs", "pub fn is_enabled() -> bool { false } pub fn gone() {}");
    for (call, is_kept) in [("is_enabled", false), ("gone", true)] {
        project.file("src/main.rs", &format!("fn main() {{ range_core::{call}(); }}"));
        let printed = project.ranges("run");
        assert!(printed.err.contains("the project's range-core 0.1.0 in "), "{}", printed.err);
        assert_eq!(printed.err.contains("building again with the project's range-core"), is_kept);
        assert_eq!(printed.functions(), ["main"]);
    }
}
