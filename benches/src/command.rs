//! How often the gate of `range-trace diff` is wrong, and how much memory the command takes.

use crate::builds::{Builds, HERE, run};
use crate::whole_crate::cargo_ranges;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

const TRIALS: usize = 20;
const RUNS: usize = 10;

const STEADY: &str = r#"
fn spin(turns: u64) {
    let mut x = std::hint::black_box(3_u64);
    for _ in 0..turns {
        x = x.wrapping_mul(x) ^ 5;
    }
    std::hint::black_box(x);
}

fn load() { for _ in 0..3 { spin(1_000_000) } }
fn log() { for _ in 0..1 { spin(100) } }
fn step(fifths: u64) { for _ in 0..fifths { spin(100_000) } }

fn main() {
    let fifths = std::env::args().nth(1).unwrap().parse().unwrap();
    load();
    for _ in 0..200 {
        step(fifths);
        log();
    }
}
"#;

pub fn range_trace() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    run(cargo.current_dir(HERE).args([
        "build",
        "--release",
        "--manifest-path=../Cargo.toml",
        "--package=cargo-ranges",
    ]));
    Path::new(HERE).join("../target/release/range-trace")
}

/// `program` gives a command that does so many fifths of the usual work in each call.
fn count_failures(range_trace: &Path, folder: &Path, program: impl Fn(usize) -> Command) -> String {
    let mut failures = [0; 6];
    for _ in 0..TRIALS {
        let record = |number| {
            [("old", 5), ("same", 5), ("slower", 6)].map(|(name, fifths)| {
                let trace = format!("{name}-{number}.pftrace");
                _ = fs::remove_file(folder.join(&trace));
                run(program(fifths).current_dir(folder).env("NVTX_RANGE_TRACE", &trace));
                trace
            })
        };
        let rounds = Vec::from_iter((0..RUNS).map(record));
        let ways = [(1, "time"), (RUNS, "time"), (1, "calls")];
        let cases = ways.into_iter().flat_map(|way| [(way, 1), (way, 2)]);
        for (count, ((runs, measure), new)) in failures.iter_mut().zip(cases) {
            let mut diff = Command::new(range_trace);
            diff.current_dir(folder).args(["diff", "--fail-above=10%", "--measure", measure]);
            diff.arg("--old").args(rounds[..runs].iter().map(|round| &round[0]));
            diff.arg("--new").args(rounds[..runs].iter().map(|round| &round[new]));
            let code = diff.output().unwrap().status.code();
            assert!(matches!(code, Some(0 | 1)), "{diff:?}");
            *count += usize::from(code == Some(1));
        }
    }
    failures.map(|count| count.to_string()).join(" | ")
}

impl Builds {
    /// One program is the marked one of [`Self::print_whole_crate`]. The other has a steady pace on a shared host.
    pub fn print_gate(&self) {
        let command = range_trace();
        let folder = self.folder.join("whole");
        let package = folder.join("package");
        assert!(package.exists(), "run `scripts/bench whole` first");
        fs::create_dir_all(package.join("src/bin")).unwrap();
        fs::write(package.join("src/bin/steady.rs"), STEADY).unwrap();
        let manifest = fs::read_to_string(package.join("Cargo.toml")).unwrap();
        if !manifest.contains("steady") {
            fs::write(package.join("Cargo.toml"), manifest + "[[bin]]\nname = 'steady'\n").unwrap();
        }
        let (steady, _) =
            run(cargo_ranges().args(["build", "--release", "--bin=steady"]).current_dir(&package));
        let readme = fs::read_to_string(package.join("README.md")).unwrap();

        println!(
            "| Failures in {TRIALS} trials | one run, unchanged | one run, slower | {RUNS} runs, unchanged | {RUNS} runs, slower | \
             `calls`, unchanged | `calls`, slower |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|");
        let failures = count_failures(&command, &folder, |fifths| {
            let mut program = Command::new(steady.trim());
            program.arg(fifths.to_string());
            program
        });
        println!("| a chain of multiplications | {failures} |");
        let failures = count_failures(&command, &package, |fifths| {
            fs::write(folder.join("input.md"), readme.repeat(fifths)).unwrap();
            let mut program = Command::new(folder.join("marked"));
            program.arg("200");
            program
        });
        println!("| pulldown-cmark | {failures} |\n");
    }

    pub fn print_command_memory(&self) {
        let command = range_trace();
        let [foreign, own, copy] =
            ["foreign.json", "own.pftrace", "copy.json"].map(|name| self.folder.join(name));
        let megabytes = |arguments: &[&Path]| {
            let (_, printed) =
                run(Command::new("time").arg("--format=%M").arg(&command).args(arguments));
            printed.lines().last().unwrap().parse::<u64>().unwrap() / 1024
        };
        println!(
            "| Megabytes | `report`, our file | `report`, another tool's | `merge`, another tool's |\n|---|--:|--:|--:|"
        );
        for ranges in [500_000, 5_000_000] {
            let mut file = BufWriter::new(File::create(&foreign).unwrap());
            for n in 0..ranges {
                let before = if n == 0 { '[' } else { ',' };
                writeln!(file, r#"{before}{{"ph":"X","name":"operator {}","cat":"op","pid":1,"tid":{},"ts":{n},"dur":3,"args":{{"id":{n}}}}}"#, n % 100, n % 4).unwrap();
            }
            writeln!(file, "]").and_then(|()| file.flush()).unwrap();
            let [report, merge, to] = ["report", "merge", "-o"].map(Path::new);
            run(Command::new(&command).args([merge, &foreign, to, &own]));
            let cells = [&[report, &own][..], &[report, &foreign], &[merge, &foreign, to, &copy]]
                .map(|arguments| megabytes(arguments).to_string());
            println!(
                "| {ranges} ranges, {} MB of JSON | {} |",
                fs::metadata(&foreign).unwrap().len() >> 20,
                cells.join(" | ")
            );
        }
        [foreign, own, copy].iter().for_each(|file| fs::remove_file(file).unwrap());
        println!();
    }
}
