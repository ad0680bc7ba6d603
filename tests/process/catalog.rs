use crate::support::{Build, Run, command, contains, scratch};
use std::fs;

const TABLE: &str = "\
| Range | Domain | Category | Module | Description |
|---|---|---|---|---|
| read\\|&lt;b&gt;\\n\\*x\\* | io | disk | listed | Reads &lt;one&gt; row \\| group from storage. |
| layer {n} | model |  | listed |  |
| listed::Model::forward_all | model |  | listed | Runs the layers. |
";

#[test]
fn it_lists_what_never_ran_in_every_kind_of_build() {
    let (source, library) = (scratch("dependency.rs"), scratch("libdependency.rlib"));
    fs::write(&source, "/// Far away.\n#[range_core::nvtx_range]\npub fn generic<T>() {}").unwrap();
    let expected =
        TABLE.replace("---|\n", "---|\n| dependency::generic |  |  | dependency | Far away. |\n");
    let lto = Build::lto("runtime,catalog");
    for build in [Build::debug("catalog"), Build::release("runtime,catalog"), lto] {
        build.rustc(&source, "2024").args(["--crate-type=lib", "-o"]).arg(&library).succeeds();
        let build = build
            .flag("--cfg=with_dependency")
            .flag(&format!("--extern=dependency={}", library.display()));
        assert_eq!(command(build.program("listed")).succeeds().out, expected);
    }
}

#[test]
fn without_the_feature_no_doc_is_in_the_binary() {
    let has_docs = |features| {
        contains(
            &Build::debug(features).flag("--cfg=par").program("elision"),
            "SECRET documentation",
        )
    };
    assert_eq!((has_docs("runtime"), has_docs("catalog")), (false, true));
}

#[test]
fn check_tells_a_stale_file_from_one_that_was_only_saved_differently() {
    let (listed, file) = (Build::debug("catalog").program("listed"), scratch("ranges.md"));
    let check = |success| command(&listed).arg(&file).ends(success).err;
    assert!(
        check(false).contains("ranges.md: No such file")
            && check(false).contains("NVTX_RANGE_BLESS=1")
    );

    command(&listed).arg(&file).env("NVTX_RANGE_BLESS", "1").succeeds();
    assert_eq!(fs::read_to_string(&file).unwrap(), TABLE);
    fs::write(&file, format!("\u{FEFF}{}\r\n", TABLE.replace('\n', " \r\n"))).unwrap();
    check(true);

    fs::write(&file, TABLE.replace("layer {n}", "old")).unwrap();
    let changes =
        "\n- | old | model |  | listed |  |\n+ | layer {n} | model |  | listed |  |\nTo rewrite it";
    assert!(check(false).contains(changes), "{}", check(false));
}

#[test]
fn check_gives_both_places_of_a_duplicate() {
    let mut listed = command(Build::debug("catalog").flag("--cfg=duplicate").program("listed"));
    let error = listed.arg(scratch("ranges.md")).env("NVTX_RANGE_BLESS", "1").ends(false).err;
    assert!(error.contains("listed.rs:14\n") && error.contains("listed.rs:22\n"), "{error}");
}
