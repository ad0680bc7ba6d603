use crate::support::{Build, ROOT, Run, command, contains, scratch};
use std::fs;
use std::path::Path;
use std::process::Command;

const TABLE: &str = "\
| Range | Domain | Category | Module | Description |
|---|---|---|---|---|
| read\\|&lt;b&gt;\\n\\*x\\* | io | disk | listed | Reads &lt;one&gt; row \\| group from storage. |
| layer {n} | model |  | listed |  |
| listed::Model::forward_all | model |  | listed | Runs the layers. |
";

/// The same, after a Markdown formatter.
const PADDED: &str = r"
| Range                       | Domain | Category | Module | Description                                  |
| :-------------------------- | -----: | :------: | ------ | -------------------------------------------- |
| read\|&lt;b&gt;\n\*x\*      |     io |   disk   | listed | Reads &lt;one&gt; row \| group from storage. |
| layer {n}                   |  model |          | listed |                                              |
| listed::Model::forward\_all |  model |          | listed | Runs the layers.                             |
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
    for formatted in [PADDED, &PADDED.replace("| :-", "|:--").replace("&lt;", "\\<")] {
        fs::write(&file, formatted).unwrap();
        check(true);
    }
    fs::write(&file, PADDED.replace("row \\| group", "row | group")).unwrap();
    check(false);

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

#[test]
fn a_constant_name_is_listed_by_its_value() {
    let table = command(Build::debug("catalog").program("constants")).succeeds().out;
    let names = table.lines().skip(2).map(|row| row.split(" | ").next().unwrap());
    let names = Vec::from_iter(names.map(|name| name.strip_prefix("| ").unwrap()));
    let (values, templates) = names.split_at(6);
    assert_eq!(values, ["id", "kernel add", "load", "many", "second", "step"]);
    let block = r#"{const { if SEVEN == 9 { "big" } else { "small" } }}"#;
    assert_eq!(templates, ["{L :: NAME}", "{LOCAL}", "{SEVEN}", "{SIZE}", block]);
}

#[test]
fn a_stored_table_may_show_the_expression_in_place_of_a_name() {
    let (source, binary, file) = (scratch("app.rs"), scratch("app"), scratch("ranges.md"));
    let program = r#"const STEP: &str = "a step";
        fn main() {
            range_core::nvtx_mark!(name = STEP);
            range_core::nvtx_mark!("load");
            range_core::nvtx_mark!(name = format_args!("z {}", 1));
            range_core::catalog().check(std::env::args().nth(1).unwrap());
        }"#;
    fs::write(&source, program).unwrap();
    Build::debug("catalog").rustc(&source, "2024").arg("-o").arg(&binary).succeeds();
    let header = &TABLE[..TABLE.find("| read").unwrap()];
    let formatted = r#"{format_args! ("z {}", 1)}"#;
    for (names, is_fresh) in [
        (["a step", "load", "z {}"], true),
        (["load", "{STEP}", formatted], true),
        (["load", "{OTHER}", formatted], false),
    ] {
        let rows = names.map(|name| format!("| {name} |  |  | app |  |\n")).concat();
        fs::write(&file, format!("{header}{rows}")).unwrap();
        command(&binary).arg(&file).ends(is_fresh);
    }
}

#[test]
fn each_copy_of_range_core_has_its_own() {
    let folder = scratch("project");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("src")).unwrap();
    let copy = |from: &str, to: &str| {
        command("cp").arg("-r").arg(Path::new(ROOT).join(from)).arg(folder.join(to)).succeeds();
    };
    copy("range-core/src", "newer");
    copy("Cargo.lock", "Cargo.lock");
    let package = |name, version| {
        format!("[package]\nname = '{name}'\nversion = '{version}'\nedition = '2024'\n")
    };
    let newer = format!(
        "lib.path = 'lib.rs'\nfeatures = {{ catalog = [], std = [] }}\n{}[dependencies]\nlinkme = '0.3'
        range-backend = {{ path = '{ROOT}/backends/api', features = ['std'] }}
        range-sys.path = '{ROOT}/backends/sys'
        range-macros.path = '{ROOT}/range-macros'",
        package("range-core", "0.2.0")
    );
    let app = format!(
        "{}[workspace]\nexclude = ['newer']\n[dependencies]
        range-core = {{ path = '{ROOT}/range-core', features = ['catalog'] }}
        newer = {{ package = 'range-core', path = 'newer', features = ['catalog', 'std'] }}",
        package("app", "0.0.0")
    );
    let main = r#"fn main() {
        range_core::nvtx_mark!("old");
        newer::nvtx_mark!("new", crate = newer);
        let (old, new) = (range_core::catalog(), newer::catalog());
        print!("{:?} {:?}", old.entries().iter().map(|e| &e.name).collect::<Vec<_>>(), new.entries()[0].name);
    }"#;
    for (file, text) in [("newer/Cargo.toml", &*newer), ("Cargo.toml", &app), ("src/main.rs", main)]
    {
        fs::write(folder.join(file), text).unwrap();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(&folder).args(["run", "--offline", "--target-dir", "../target"]);
    assert_eq!(cargo.succeeds().out, r#"["old"] "new""#);
}
