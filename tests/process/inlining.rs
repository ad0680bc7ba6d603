//! A mark that is compiled out or skipped must not keep a function from being inlined into another crate.

use crate::support::{Build, Run, scratch};
use std::fs;

/// Small functions with no `#[inline]`, in every form that a mark can take.
const LIBRARY: &str = r#"
use range_core::*;
#[nvtx_range(MARK)] pub fn function(_: Seq, n: u64) -> u64 { n ^ 1 }
#[nvtx_range("lazy {n}", MARK payload = n, fields(n))] pub fn lazy(_: Seq, n: u64) -> u64 { n ^ 2 }
#[nvtx_range(MARK)] pub fn early(_: Seq, n: u64) -> u64 { if n == 7 { return 0; } n ^ 3 }
#[nvtx_range(MARK)] pub fn records(_: Seq, n: u64) -> u64 { nvtx_record!(n); n ^ 4 }
#[nvtx_range(MARK)] pub fn nested(_: Seq, n: u64) -> u64 {
    #[nvtx_range] let a = n ^ 5;
    nvtx_block!("block", { a ^ 9 })
}
#[nvtx_range(MARK)] pub fn operand(_: Seq, n: u64) -> u64 { 8 ^ #[nvtx_range] (n ^ 7) }
#[nvtx_range(MARK)] pub fn both(_: Seq, n: u64) -> u64 {
    #[nvtx_range] let a = { nvtx_record!(n); n ^ 10 };
    nvtx_block!("block", { nvtx_record!(a = ?a); a ^ 11 })
}
pub fn macros(_: Seq, n: u64) -> u64 {
    nvtx_scope!("scope", MARK POLICY);
    nvtx_mark!("mark", MARK payload = n, POLICY);
    nvtx_counter!("counter", n, MARK POLICY);
    n ^ 6
}
pub fn calls(_: Seq, n: u64) -> u64 { std::hint::black_box(opaque as fn(u64) -> u64)(n) }
#[inline(never)] fn opaque(n: u64) -> u64 { n }
"#;

const FUNCTIONS: [&str; 9] =
    ["function", "lazy", "early", "records", "nested", "operand", "both", "macros", "calls"];

/// The functions that a program still calls, once it is optimized.
fn not_inlined(features: &str, skips: bool) -> Vec<&'static str> {
    let build = Build::release(features);
    let [mark, policy] = if skips { ["skip_if = Seq,", "policy = Seq"] } else { [""; 2] };
    let [library, rlib, program, assembly] =
        ["lib.rs", "libmarked.rlib", "main.rs", "main.s"].map(scratch);
    fs::write(&library, LIBRARY.replace("MARK", mark).replace("POLICY", policy)).unwrap();
    build
        .rustc(&library, "2024")
        .args(["--crate-type=lib", "--crate-name=marked", "-o"])
        .arg(&rlib)
        .succeeds();

    let calls = FUNCTIONS
        .map(|name| format!("n = black_box(marked::{name}(range_core::Seq, n));"))
        .concat();
    fs::write(
        &program,
        format!(
            "use std::hint::black_box; fn main() {{ let mut n = black_box(0); {calls} _ = n; }}"
        ),
    )
    .unwrap();
    let mut rustc = build.rustc(&program, "2024");
    rustc
        .arg(format!("--extern=marked={}", rlib.display()))
        .args(["--emit=asm", "-o"])
        .arg(&assembly)
        .succeeds();
    let assembly = fs::read_to_string(assembly).unwrap();
    FUNCTIONS
        .into_iter()
        .filter(|name| assembly.contains(&format!("6marked{}{name}", name.len())))
        .collect()
}

#[test]
fn a_compiled_out_or_skipped_function_is_inlined_as_a_plain_one_is() {
    // rustc inlines no function across crates if it has a call left in it.
    assert_eq!(not_inlined("", false), ["calls"]);
    assert_eq!(not_inlined("runtime", true), ["calls"]);
    assert_eq!(not_inlined("runtime", false), FUNCTIONS);
}
