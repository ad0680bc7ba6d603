//! Projects that depend on our crates already.

use crate::project::{Project, ROOT};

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
}
