//! How much CPU time the first `cargo ranges run` takes, for a toolchain and for a project.

use crate::builds::{HERE, run};
use crate::median::median;
use crate::whole_crate::{cargo_ranges, published_source};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROUNDS: usize = 3;

/// The CPU seconds of `program run --release`, from an empty target folder.
fn cpu_seconds(program: &OsStr, project: &Path, home: &Path) -> f64 {
    _ = fs::remove_dir_all(project.join("target"));
    let mut timed = Command::new("/usr/bin/time");
    timed.arg("--format=%U %S").arg(program).args(["run", "--release", "Cargo.toml"]);
    let (_, errors) = run(timed.current_dir(project).env("CARGO_HOME", home));
    errors.lines().last().unwrap().split(' ').map(|seconds| seconds.parse::<f64>().unwrap()).sum()
}

/// A home for Cargo that has the usual one's packages and settings, but no runtime.
fn new_home(folder: &Path) -> PathBuf {
    let usual =
        env::var_os("CARGO_HOME").map_or(env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let home = folder.join("home");
    fs::create_dir_all(&home).unwrap();
    for name in ["registry", "config.toml"].into_iter().filter(|name| usual.join(name).exists()) {
        std::os::unix::fs::symlink(usual.join(name), home.join(name)).unwrap();
    }
    home
}

pub fn print() {
    let folder = Path::new(HERE).join("target/work/first");
    _ = fs::remove_dir_all(&folder);
    let (home, empty, hexyl) = (new_home(&folder), folder.join("empty"), folder.join("hexyl"));
    fs::create_dir_all(empty.join("src")).unwrap();
    fs::write(empty.join("src/main.rs"), "fn main() {}").unwrap();
    let manifest = "[package]\nname = 'empty'\nedition = '2024'\n[workspace]\n[dependencies]\n";
    fs::write(empty.join("Cargo.toml"), format!("{manifest}hexyl = '=0.16.0'")).unwrap();
    run(Command::new("cp").arg("-R").arg(published_source("hexyl", &empty)).arg(&hexyl));
    fs::write(empty.join("Cargo.toml"), manifest).unwrap();
    let own_manifest = fs::read_to_string(hexyl.join("Cargo.toml")).unwrap();
    fs::write(hexyl.join("Cargo.toml"), own_manifest + "[workspace]\n").unwrap();

    let (cargo, ranges) = (OsStr::new(env!("CARGO")), cargo_ranges());
    let runtime = cpu_seconds(ranges.get_program(), &empty, &home);
    let ratios = [(); ROUNDS].map(|()| {
        cpu_seconds(ranges.get_program(), &hexyl, &home) / cpu_seconds(cargo, &hexyl, &home)
    });
    println!("| CPU time of the first `run --release` | |\n|---|--:|");
    println!("| For a toolchain, which builds the runtime | {runtime:.0} s |");
    println!("| For hexyl 0.16.0, to its plain `cargo run --release` | {:.2} |\n", median(ratios));
}
