//! rustc and clippy say the same of marked code as of plain code.

use crate::support::{Build, Run, scratch};
use std::fs;
use std::process::Command;

/// The short diagnostics for `text` as it is, and with its marks blanked out.
fn marked_and_plain(compiler: &str, text: &str, success: bool) -> [String; 2] {
    let build = Build::debug("runtime");
    let plain =
        text.lines().map(|line| if line.trim().starts_with("#[range_core::") { "" } else { line });
    [text.to_owned(), Vec::from_iter(plain).join("\n")].map(|text| {
        let source = scratch("source.rs");
        fs::write(&source, text).unwrap();
        let mut command = Command::new(compiler);
        command.arg(&source).args(&build.flags).arg("-o").arg(scratch("source.rmeta"));
        command.args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "--error-format=short",
        ]);
        command.ends(success).err
    })
}

#[test]
fn a_syntax_error_is_reported_once_and_the_item_stays() {
    for body in [
        "let x = 1 let y = 2; x + y",
        "1 +",
        "if true",
        "let x = 1",
        "let x = ; 1",
        "\n#[range_core::nvtx_range]\n{ 1 + }",
    ] {
        let function = format!("pub fn broken() -> u8 {{ {body} }}");
        for (item, path) in [(function.clone(), ""), (format!("impl S {{ {function} }}"), "S::")] {
            let text = format!(
                "pub struct S;\n#[range_core::nvtx_range]\n{item}\npub fn user() -> u8 {{ {path}broken() }}"
            );
            let [marked, plain] = marked_and_plain("rustc", &text, false);
            assert_eq!(marked, plain);
            assert!(marked.contains("due to 1 previous error"), "{marked}");
        }
    }
}

#[test]
#[ignore = "needs clippy"]
fn pedantic_clippy_finds_the_same() {
    let [marked, plain] = marked_and_plain("clippy-driver", include_str!("lints.txt"), true);
    assert_eq!(marked, plain);
    assert!(marked.lines().count() > 8, "{marked}");
}
