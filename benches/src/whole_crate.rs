//! What it costs to profile a real crate, pulldown-cmark, with `cargo ranges` and with piano.

use crate::builds::{Builds, HERE, run};
use crate::median::median;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROUNDS: usize = 11;

/// A `main` that prints how many seconds `work` takes, which leaves Cargo's own time out.
pub const TIMED_MAIN: &str = r#"
fn main() {
    let start = std::time::Instant::now();
    work();
    println!("{}", start.elapsed().as_secs_f64());
}
"#;

const PROGRAM: &str = r#"
fn work() {
    let text = std::fs::read_to_string("../input.md").unwrap();
    for _ in 0..std::env::args().nth(1).unwrap().parse().unwrap() {
        let parser = pulldown_cmark::Parser::new_ext(&text, pulldown_cmark::Options::all());
        pulldown_cmark::html::push_html(std::hint::black_box(&mut String::new()), parser);
    }
}
"#;

/// How a column runs the program.
#[derive(Clone, Copy)]
enum Way {
    /// This program of [`build`]'s, with this `NVTX_RANGE_REPORT`.
    Built(&'static str, &'static str),
    /// `cargo ranges run`, with these options. Each has a target folder of its own.
    Command(&'static [&'static str]),
}

/// Each column's title, its way, and what its work is divided by. The plain build comes first.
const RUNS: [(&str, Way, u32); 7] = [
    ("plain", Way::Built("plain", "0"), 1),
    ("`run`", Way::Command(&["--target-dir=target"]), 1),
    ("`build`, idle", Way::Built("marked", "0"), 1),
    ("`build`, with a report", Way::Built("marked", "1"), 1),
    ("every function, `run`", Way::Command(&["--target-dir=every", "--every-function"]), 1),
    ("every function, idle", Way::Built("every", "0"), 1),
    ("piano", Way::Built("piano", "0"), 20),
];

/// Runs a program that has [`TIMED_MAIN`].
pub fn seconds(command: &mut Command) -> f64 {
    run(command).0.trim().parse().unwrap()
}

/// The folder of a package that the project in `folder` depends on.
pub fn published_source(name: &str, folder: impl AsRef<Path>) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    let (json, _) = run(cargo.current_dir(folder).args(["metadata", "--format-version=1"]));
    let metadata: Value = serde_json::from_str(&json).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == name).unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("")
}

pub fn cargo_ranges() -> Command {
    Command::new(crate::command::range_trace().with_file_name("cargo-ranges"))
}

/// Puts the programs of [`RUNS`] in `folder`. piano marks only the package that has the program, so
/// that goes into a copy of the crate.
fn build(folder: &Path) {
    let package = folder.join("package");
    _ = fs::remove_dir_all(&package);
    fs::create_dir_all(folder).unwrap();
    run(Command::new("cp").arg("-R").arg(published_source("pulldown-cmark", HERE)).arg(&package));
    fs::write(package.join("src/main.rs"), [PROGRAM, TIMED_MAIN].concat()).unwrap();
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
                RUNS.map(|(_, way, divisor)| {
                    let mut command = match way {
                        Way::Built(program, _) => Command::new(folder.join(program)),
                        Way::Command(_) => cargo_ranges(),
                    };
                    match way {
                        Way::Built(_, report) => command.env("NVTX_RANGE_REPORT", report),
                        Way::Command(options) => command.args(["run", "--release"]).args(options),
                    };
                    command
                        .arg((documents / divisor).to_string())
                        .current_dir(folder.join("package"));
                    seconds(command.env("PIANO_RUNS_DIR", folder.join("package/runs")))
                        * f64::from(divisor)
                })
            });
            let medians = (1..RUNS.len()).map(|column| {
                format!("{:.2}", median(rounds.map(|round| round[column] / round[0])))
            });
            println!("| {title} | {} |", Vec::from_iter(medians).join(" | "));
        }
        println!();
    }
}
