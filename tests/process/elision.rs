use crate::support::{Build, Run, command, contains};
use std::path::Path;
use std::process::Command;

/// The mnemonics and operands of a function, with jumps made relative. Identical functions may
/// be merged, and then only one name has code.
fn machine_code(binary: &Path, symbol: &str) -> Vec<String> {
    let symbols = Command::new("nm").arg("-S").arg(binary).succeeds().out;
    let line = symbols.lines().find(|line| line.ends_with(&format!(" {symbol}"))).unwrap();
    let mut fields = line.split(' ').map(|field| u64::from_str_radix(field, 16).unwrap());
    let (start, size) = (fields.next().unwrap(), fields.next().unwrap());
    let mut objdump = Command::new("objdump");
    objdump.args(["-d", "--no-show-raw-insn", "--no-addresses"]).arg(binary);
    objdump.args([format!("--start-address={start}"), format!("--stop-address={}", start + size)]);
    let listing = objdump.succeeds().out.replace("twin_marked", "").replace("twin_plain", "");
    listing.lines().filter(|line| line.starts_with('\t')).map(String::from).collect()
}

/// Whether the twins have the same code, and whether the ranges' strings are absent.
fn is_elided(build: Build) -> (bool, bool) {
    let binary = build.program("elision");
    let [marked, plain] = ["twin_marked", "twin_plain"].map(|name| machine_code(&binary, name));
    assert!(plain.len() > 10);
    (marked == plain, !contains(&binary, "SECRET"))
}

#[test]
#[ignore = "needs binutils"]
fn a_skipped_or_compiled_out_range_is_no_code() {
    assert_eq!(is_elided(Build::release("runtime")), (true, true));
    assert_eq!(is_elided(Build::release("").flag("--cfg=par")), (true, true));
    assert_eq!(is_elided(Build::release("runtime").flag("--cfg=par")), (false, false));
}

#[test]
#[ignore = "needs libclang"]
fn a_skipped_range_evaluates_and_registers_nothing() {
    let tool = crate::support::tool::Tool::new();
    let run = |build: Build| {
        let mut program = command(build.program("elision"));
        (tool.calls(&mut program).len(), program.succeeds().out)
    };
    assert_eq!(run(Build::debug("nvtx")), (0, String::new()));
    assert_eq!(run(Build::debug("nvtx").flag("--cfg=par")), (15, "evaluated\n".repeat(2)));
    assert_eq!(is_elided(Build::release("nvtx")), (true, true));
}

#[test]
fn with_the_features_off_a_debug_build_has_no_strings_either() {
    let binary = Build::debug("").flag("--cfg=par").program("elision");
    assert!(!contains(&binary, "SECRET") && !contains(&binary, "NVTX_SITE"));
    assert_eq!(command(binary).succeeds().out, "");
}

#[test]
fn a_feature_that_is_off_brings_no_dependency() {
    let tree = |features| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "tree",
            "--package=range-core",
            "--edges=no-dev",
            "--prefix=none",
            "--features",
            features,
        ]);
        let tree = cargo.succeeds().out;
        ["nvtx-sys ", "bindgen ", "cc ", "linkme "]
            .map(|name| tree.lines().any(|line| line.starts_with(name)))
    };
    assert_eq!(["runtime", "nvtx-dlopen"].map(tree), [[false; 4]; 2]);
    assert_eq!(tree("nvtx,catalog"), [true; 4]);

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--package=range-core", "--edges=normal,no-proc-macro", "--prefix=none"]);
    let linked = cargo.succeeds().out;
    assert_eq!(
        Vec::from_iter(linked.lines().flat_map(|line| line.split(' ').next())),
        ["range-core", "range-backend"]
    );
}
