//! Each program in `tests/shapes` must compile without a warning and pass, however it is built.

use crate::support::tool::{Tool, count};
use crate::support::{Build, ROOT, Run, command, scratch};
use std::fs;
use std::path::{Path, PathBuf};

/// Builds each shape after `edit`, and hands it to `run`. `None` leaves a shape out.
fn each_shape(
    build: &Build,
    edition: &str,
    edit: fn(&str, &str) -> Option<String>,
    run: impl Fn(&Path),
) {
    let shapes = fs::read_dir(Path::new(ROOT).join("tests/shapes")).unwrap();
    let shapes: Vec<PathBuf> = shapes.map(|entry| entry.unwrap().path()).collect();
    assert!(shapes.len() > 33);
    for shape in shapes {
        let name = shape.file_stem().unwrap().to_str().unwrap();
        let Some(text) = edit(name, &fs::read_to_string(&shape).unwrap()) else { continue };
        let (source, binary) = (scratch(&format!("{name}.rs")), scratch(name));
        fs::write(&source, text).unwrap();
        let warnings = build.rustc(&source, edition).arg("-o").arg(&binary).succeeds().err;
        assert_eq!(warnings, "", "in {name}");
        run(&binary);
        fs::remove_file(binary).unwrap();
    }
}

fn as_written(_: &str, text: &str) -> Option<String> {
    Some(text.into())
}

fn run(binary: &Path) {
    command(binary).succeeds();
}

#[test]
fn with_the_feature_off() {
    for edition in ["2021", "2024"] {
        each_shape(&Build::debug(""), edition, as_written, run);
    }
}

#[test]
#[ignore = "needs libclang"]
fn idle_and_with_an_nvtx_tool() {
    let tool = Tool::new();
    for (feature, edition) in [("nvtx", "2021"), ("nvtx-dlopen", "2024")] {
        each_shape(&Build::debug(feature), edition, as_written, |binary| {
            run(binary);
            let calls = tool.calls(&mut command(binary));
            assert!(count(&calls, "push") + count(&calls, "start") > 0, "{binary:?}");
        });
    }
}

#[test]
fn with_the_catalog_and_lazy_options() {
    let edit = |_: &str, text: &str| {
        let options = r#"#[nvtx_range(args(n = 1), fields(m = "a"), sync, payload = 2, when = true, generics, domain = "d")]"#;
        Some(text.replace("#[nvtx_range]", options))
    };
    each_shape(&Build::debug("runtime,catalog"), "2024", edit, run);
}

#[test]
fn with_per_poll() {
    let edit = |name: &str, text: &str| {
        let lines: Vec<_> = text.lines().collect();
        let marked = lines.iter().enumerate().map(|(at, line)| match lines.get(at + 1) {
            Some(next) if next.contains("async fn") => {
                line.replace("#[nvtx_range]", "#[nvtx_range(per_poll)]")
            }
            _ => line.to_string(),
        });
        // The attribute's docs list what per_poll can't keep.
        let is_exempt = ["async_impl_trait_return"].contains(&name);
        Some(marked.collect::<Vec<_>>().join("\n"))
            .filter(|text| text.contains("per_poll") && !is_exempt)
    };
    for edition in ["2021", "2024"] {
        each_shape(&Build::debug("runtime"), edition, edit, run);
    }
}
