//! What it costs to profile a real crate, pulldown-cmark, with `cargo ranges` and with piano.

use crate::builds::{Builds, HERE, run};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 11;

const PROGRAM: &str = r#"
fn main() {
    let text = std::fs::read_to_string("input.md").unwrap();
    for _ in 0..std::env::args().nth(1).unwrap().parse().unwrap() {
        let parser = pulldown_cmark::Parser::new_ext(&text, pulldown_cmark::Options::all());
        pulldown_cmark::html::push_html(std::hint::black_box(&mut String::new()), parser);
    }
}
"#;

/// Each column's title, program and `NVTX_RANGE_REPORT`, and what its work is divided by. The plain build comes first.
const RUNS: [(&str, &str, &str, u32); 6] = [
    ("plain", "plain", "0", 1),
    ("idle", "marked", "0", 1),
    ("report", "marked", "1", 1),
    ("every function, idle", "every", "0", 1),
    ("every function, report", "every", "1", 1),
    ("piano", "piano", "0", 20),
];

fn published_source() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    let (json, _) = run(cargo.current_dir(HERE).args(["metadata", "--format-version=1"]));
    let metadata: Value = serde_json::from_str(&json).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == "pulldown-cmark").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("")
}

pub fn cargo_ranges() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "run",
        "--release",
        "--package=cargo-ranges",
        "--manifest-path",
        &format!("{HERE}/../Cargo.toml"),
        "--",
    ]);
    cargo
}

/// Puts the programs of [`RUNS`] in `folder`. piano marks only the package that has the program, so
/// that goes into a copy of the crate.
fn build(folder: &Path) {
    let package = folder.join("package");
    _ = fs::remove_dir_all(&package);
    fs::create_dir_all(folder).unwrap();
    run(Command::new("cp").arg("-R").arg(published_source()).arg(&package));
    fs::write(package.join("src/main.rs"), PROGRAM).unwrap();
    let manifest = fs::read_to_string(package.join("Cargo.toml")).unwrap() + "[workspace]\n";
    fs::write(package.join("Cargo.toml"), manifest).unwrap();

    let keep = |name: &str, command: &mut Command| {
        let (path, _) = run(command.current_dir(&package));
        let path = Some(path.trim()).filter(|path| !path.is_empty());
        fs::copy(package.join(path.unwrap_or("target/release/pulldown-cmark")), folder.join(name))
            .unwrap();
    };
    keep("plain", Command::new(env!("CARGO")).args(["build", "--release"]));
    for (name, option) in [("marked", None), ("every", Some("--every-function"))] {
        keep(name, cargo_ranges().args(["build", "--release"]).args(option));
    }
    keep("piano", Command::new("piano").arg("build"));
}

impl Builds {
    pub fn print_whole_crate(&self) {
        let folder = self.folder.join("whole");
        build(&folder);
        let titles = Vec::from_iter(RUNS[1..].iter().map(|(title, ..)| *title));
        println!(
            "| Time, to the plain build | {} |\n|---|{}",
            titles.join(" | "),
            "--:|".repeat(titles.len())
        );
        let dense = "- *a* **b** `c` [d](e) &amp; ~~f~~\n\n| g | h |\n|---|---|\n| 1 | 2 |\n\n";
        for (title, text, documents) in [
            (
                "its own README",
                fs::read_to_string(folder.join("package/README.md")).unwrap(),
                10_000,
            ),
            ("text that is all markup", dense.repeat(200), 1000),
        ] {
            fs::write(folder.join("input.md"), text).unwrap();
            let rounds = [(); ROUNDS].map(|()| {
                RUNS.map(|(_, program, report, divisor)| {
                    let mut command = Command::new(folder.join(program));
                    command
                        .arg((documents / divisor).to_string())
                        .current_dir(&folder)
                        .env("NVTX_RANGE_REPORT", report);
                    let start = Instant::now();
                    run(command.env("PIANO_RUNS_DIR", folder.join("package/runs")));
                    (start.elapsed() * divisor).as_secs_f64()
                })
            });
            let medians = (1..RUNS.len()).map(|column| {
                let mut ratios = rounds.map(|round| round[column] / round[0]);
                ratios.sort_by(f64::total_cmp);
                format!("{:.2}", ratios[ROUNDS / 2])
            });
            println!("| {title} | {} |", Vec::from_iter(medians).join(" | "));
        }
        println!();
    }
}
