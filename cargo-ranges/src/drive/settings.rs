//! Learns Cargo's settings from Cargo itself.
//!
//! They may come from variables, `--config`, and files that include other files. Cargo tells a build
//! script the result. So this has Cargo check an empty package, whose build script writes that down.

use super::options::Options;
use crate::child::{cargo, output};
use crate::files;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

const MANIFEST: &str = "[package]\nname = 'cargo-ranges-settings'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]\n";

/// Cargo runs the script once for each target.
const SCRIPT: &str = r#"#![allow(warnings, missing_docs)]
fn main() {
    println!("cargo:rerun-if-env-changed=CARGO_RANGES_SETTINGS");
    let get = |name: &str| std::env::var(name).unwrap_or_default();
    let names = ["TARGET", "OUT_DIR", "RUSTC", "RUSTC_WRAPPER", "CARGO_ENCODED_RUSTFLAGS", "RUST_MIN_STACK"];
    let path = std::path::Path::new(&get("CARGO_RANGES_SETTINGS")).join(get("TARGET"));
    std::fs::write(path, names.map(get).join("\0")).unwrap();
}
"#;

pub struct Settings {
    pub target: String,
    /// Whether the user has named the target. Their flags are then not for build scripts and macros.
    pub is_target_named: bool,
    pub rustc: PathBuf,
    pub wrapper: Option<PathBuf>,
    pub flags: Vec<String>,
    /// The `RUST_MIN_STACK` that programs get.
    pub min_stack: Option<u64>,
}

impl Settings {
    /// `folder` is for the package, and `arguments` say where Cargo is to build it.
    pub fn ask(
        folder: &Path,
        arguments: impl Fn(&Path) -> Result<Vec<String>>,
        options: &Options,
    ) -> Result<Self> {
        for (name, text) in
            [("Cargo.toml", MANIFEST), ("build.rs", SCRIPT), ("lib.rs", "#![no_std]")]
        {
            files::write(&folder.join(name), text)?;
        }
        let (answers, built) = (tempfile::tempdir_in(folder)?, folder.join("target"));
        let mut cargo = cargo();
        cargo
            .arg("check")
            .args(options.is_offline().then_some("--offline"))
            .arg("--manifest-path")
            .arg(folder.join("Cargo.toml"));
        cargo
            .args(arguments(&built)?)
            .args(&options.config)
            .env("CARGO_RANGES_SETTINGS", answers.path());
        let checked =
            output(cargo.args(options.target.iter().map(|target| format!("--target={target}"))));

        let mut files = Vec::from_iter(fs::read_dir(answers.path())?.flatten());
        ensure!(
            files.len() <= 1,
            "Cargo's configuration names several targets; pick one with --target"
        );
        let file = files.pop().map_or_else(|| checked.map(|_| None), |file| Ok(Some(file)))?;
        let text = files::read_text(&file.context("Cargo ran no build script")?.path())?;
        let mut values = text.split('\0');
        let [target, out, rustc, wrapper, flags, stack] =
            [(); 6].map(|()| values.next().unwrap_or_default());
        Ok(Self {
            target: target.into(),
            is_target_named: Path::new(out)
                .iter()
                .rev()
                .take_while(|&part| part != "target")
                .any(|part| part == target),
            rustc: rustc.into(),
            wrapper: (!wrapper.is_empty()).then(|| wrapper.into()),
            flags: flags.split_terminator('\x1F').map(String::from).collect(),
            min_stack: stack.trim().parse().ok(),
        })
    }
}
