//! The ways in which a project's files and packages can be arranged.

use crate::project::{Printed, Project};
use std::process::Command;

#[test]
fn paths_find_what_they_did_and_text_has_no_marks() {
    let project = Project::new("paths", "[features]\nextra = []");
    project.file("build.rs", r#"fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "const MADE: u8 = 3;").unwrap() }"#);
    project.file("far/away.rs", "pub fn away() WORK").file("data.txt", "data");
    project
        .file("src/pasted.rs", "fn pasted() WORK")
        .file("src/quoted.rs", "fn quoted() { loop {} }");
    project.file(
        "src/both/mod.rs",
        "\u{FEFF}// é\r\npub fn both() {\r\n    println!(\"{}:{}\", file!(), line!());\r\n}\r\n",
    );
    project
        .file("src/extra.rs", "pub fn extra() WORK")
        .file("src/by_macro.rs", "pub fn by_macro() WORK");
    project.file(
        "src/main.rs",
        r#"#![forbid(unsafe_code, unused_extern_crates, unused_qualifications, warnings)]
        #[path = "../far/away.rs"] mod renamed;
        mod both;
        #[cfg(feature = "extra")] mod extra;
        #[cfg(any())] mod missing;
        macro_rules! module { ($name:ident) => { mod $name; } }
        module!(by_macro);
        include!("pasted.rs");
        include!(concat!(env!("OUT_DIR"), "/made.rs"));
        fn main() {
            renamed::away(); pasted(); both::both(); extra::extra(); by_macro::by_macro();
            assert_eq!([include_str!("../data.txt"), include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/data.txt"))], ["data"; 2]);
            assert_eq!(include_str!("both/mod.rs"), std::fs::read_to_string("src/both/mod.rs").unwrap());
            assert_eq!(include_str!(concat!("quo", "ted.rs")), "fn quoted() { loop {} }");
            assert_eq!(vec![MADE; 0], []);
        }"#,
    );
    let printed = project.ranges("run --features extra");
    assert_eq!(
        printed.functions(),
        ["away", "both", "by_macro", "extra", "main", "pasted"],
        "{}",
        printed.err
    );
    assert_eq!(printed.out, "src/both/mod.rs:3\n");
}

#[test]
fn members_of_every_edition_are_marked_but_not_for_macros_and_build_scripts() {
    let members =
        ["old", "bare", "macros"].map(|name| format!("editions-{name}.path = '{name}'\n")).concat();
    let project = Project::new(
        "editions",
        &format!("[dependencies]\n{members}[build-dependencies]\neditions-old.path = 'old'"),
    );
    project.package("old", "editions-old", 2015, "").file(
        "old/src/lib.rs",
        "pub mod inner { pub trait Old { fn anonymous(&self, u8) WORK } impl Old for () {}
         pub fn old(async: Box<Fn() -> Result<u8, ()>>) -> Result<u8, ()> { ().anonymous(try!(async())); Ok(1) } }",
    );
    project.package("bare", "editions-bare", 2018, "");
    project.file(
        "bare/src/lib.rs",
        "#![no_std]\n#![no_implicit_prelude]\npub fn bare() { loop { break } }",
    );
    project.package("macros", "editions-macros", 2021, "[lib]\nproc-macro = true").file(
        "macros/src/lib.rs",
        "#[proc_macro] pub fn same(tokens: proc_macro::TokenStream) -> proc_macro::TokenStream { WORK tokens }",
    );
    let call = "editions_old::inner::old(Box::new(|| Ok(1))).unwrap();";
    project.file("build.rs", &format!("fn main() {{ {call} }}"));
    project.file(
        "src/main.rs",
        &format!("fn main() {{ {call} editions_macros::same!(editions_bare::bare()); }}"),
    );
    let printed = project.ranges("run");
    assert_eq!(printed.functions(), ["anonymous", "bare", "main", "old"], "{}", printed.err);
    assert_eq!(printed.err.matches("wall time").count(), 1);
    let named = project.ranges("run --mark editions-macros").err;
    assert!(named.contains("left out editions-macros: this build has no use for it"), "{named}");
}

#[test]
fn dependencies_from_git_and_a_registry_are_marked_when_named() {
    let project = Project::new("remote", "");
    project
        .package("outside", "remote-git", 2021, "[workspace]")
        .file("outside/src/lib.rs", "pub fn cloned() WORK");
    let commit = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm all";
    Printed::of(Command::new("sh").current_dir(project.0.join("outside")).args(["-c", commit]), 0);
    let url = format!("file://{}/outside", project.0.display()).replace(' ', "%20");
    project.package(
        ".",
        "remote",
        2024,
        &format!("[dependencies]\nremote-git.git = '{url}'\nstrsim = '=0.11.1'\n[workspace]"),
    );
    project.file(
        "src/main.rs",
        r#"fn main() { remote_git::cloned(); assert_eq!(strsim::hamming("a", "b"), Ok(1)); }"#,
    );
    assert_eq!(project.ranges("run").functions(), ["main"]);
    let printed = project.ranges("run --mark strsim --mark remote-git");
    assert_eq!(printed.functions(), ["cloned", "generic_hamming", "main"]);
    assert!(printed.err.contains("generic_hamming  strsim-0.11.1/src/lib.rs:"), "{}", printed.err);
    assert!(project.ranges("run --mark strsim,remote-git").compiled().is_empty());
}

#[test]
fn a_build_script_may_run_cargo() {
    let project = Project::new("host", "");
    project
        .package("outside", "guest", 2021, "[workspace]")
        .file("outside/src/main.rs", "fn main() WORK");
    project.file("src/main.rs", "fn main() {}").file(
        "build.rs",
        r#"fn main() {
            let var = |name| std::env::var(name).unwrap();
            let arguments = ["run", "--manifest-path=outside/Cargo.toml", "--target", &var("TARGET"), "--target-dir", &var("OUT_DIR")];
            for cleared in ["none", "CARGO_CFG_", "CARGO_"] {
                let mut cargo = std::process::Command::new(var("CARGO"));
                let is_cleared = |name: &String| name.starts_with(cleared) && name != "CARGO_HOME";
                std::env::vars().map(|(name, _)| name).filter(is_cleared).for_each(|name| _ = cargo.env_remove(name));
                assert!(cargo.env("CARGO_PROFILE_DEV_CODEGEN_UNITS", cleared.len().to_string()).args(arguments).status().unwrap().success());
            }
        }"#,
    );
    assert_eq!(project.ranges("run").functions(), ["main"]);
}

#[test]
fn a_module_that_has_moved_keeps_its_marks() {
    let project = Project::new("moved", "");
    project
        .file("src/main.rs", "mod part; fn main() { part::work() }")
        .file("src/part.rs", "pub fn work() WORK");
    assert_eq!(project.ranges("run").functions(), ["main", "work"]);
    std::fs::remove_file(project.0.join("src/part.rs")).unwrap();
    assert_eq!(
        project.file("src/part/mod.rs", "pub fn work() WORK").ranges("run").functions(),
        ["main", "work"]
    );
}

#[test]
fn links_and_macros_lead_to_the_files_that_they_do_under_plain_cargo() {
    let project = Project::new("linked", "[dependencies]\nlinked-macros.path = 'macros'");
    project.package("macros", "linked-macros", 2021, "[lib]\nproc-macro = true").file(
        "macros/src/lib.rs",
        r#"#[proc_macro] pub fn beside(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            let path = proc_macro::Span::call_site().local_file().unwrap().with_file_name("data/word.txt");
            format!("{:?}", std::fs::read_to_string(path).unwrap_or_default()).parse().unwrap()
        }"#,
    );
    project
        .file("shared/name.txt", "shared")
        .file("src/name.txt", "own")
        .file("src/data/word.txt", "word");
    project.file(
        "shared/code/mod.rs",
        r#"pub const NAME: &str = include_str!("../name.txt"); pub fn work() WORK"#,
    );
    project.file(
        "shared/single.rs",
        r#"pub const NAME: &str = include_str!("name.txt"); pub fn single() WORK"#,
    );
    for (original, link) in
        [("../shared/code", "src/code"), ("../shared/single.rs", "src/single.rs")]
    {
        std::os::unix::fs::symlink(original, project.0.join(link)).unwrap();
    }
    project.file(
        "src/main.rs",
        r#"mod code; mod single;
        fn main() { code::work(); single::single(); print!("{} {} {}", code::NAME, single::NAME, linked_macros::beside!()) }"#,
    );
    let plain = Printed::of(&mut project.cargo("run"), 0).out;
    let (before, printed) = (project.snapshot(), project.ranges("run"));
    assert_eq!([&*printed.out, &plain], ["shared own word"; 2]);
    assert_eq!(printed.functions(), ["main", "single", "work"]);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn an_example_is_marked_though_nothing_else_has_been_built() {
    let project = Project::new("exemplary", "");
    project.file("src/main.rs", "fn main() {}").file("examples/demo.rs", "fn main() WORK");
    assert_eq!(project.ranges("run --example demo --target-dir target").tree(), ["demo::main 1"]);
}
