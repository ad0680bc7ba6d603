//! Cargo builds the libraries of `tests/programs` with some features. rustc then builds single
//! files against them, which is quicker, and lets one file be built in many ways.

use super::{ROOT, Run, scratch};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARIES: [&str; 10] = [
    "async_trait",
    "fastrand",
    "libc",
    "nvtx",
    "range_core",
    "range_trace",
    "tokio",
    "tracing",
    "tracing_ranges",
    "tracing_subscriber",
];

pub struct Build {
    name: String,
    pub flags: Vec<String>,
    /// Each package's folder, by the name of its library.
    pub packages: BTreeMap<String, PathBuf>,
}

impl Build {
    pub fn debug(features: &str) -> Self {
        Self::new("dev", features)
    }

    pub fn release(features: &str) -> Self {
        Self::new("release", features).flag("-Copt-level=3")
    }

    pub fn lto(features: &str) -> Self {
        Self::new("lto", features).flag("-Copt-level=3").flag("-Clto=fat")
    }

    fn new(profile: &str, features: &str) -> Self {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(ROOT).args([
            "build",
            "--package=programs",
            "--lib",
            "--no-default-features",
        ]);
        cargo.args(["--message-format=json", "--profile", profile, "--features", features]);
        // rustc can only do link-time optimization on libraries that keep their bitcode.
        cargo.args(["--config=profile.lto.inherits='release'", "--config=profile.lto.lto='fat'"]);
        cargo.arg("--target-dir").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs"));

        let mut build = Self {
            name: format!("{profile}-{features}"),
            flags: Vec::new(),
            packages: BTreeMap::new(),
        };
        for feature in features.split(',').filter(|feature| !feature.is_empty()) {
            build.flags.push(format!("--cfg=feature=\"{feature}\""));
        }
        for line in cargo.succeeds().out.lines() {
            let message: Value = serde_json::from_str(line).unwrap();
            let (Some(name), Some(file)) =
                (message["target"]["name"].as_str(), message["filenames"][0].as_str())
            else {
                continue;
            };
            let manifest = Path::new(message["manifest_path"].as_str().unwrap());
            // Build scripts have a libc of their own, and one will do.
            let is_new =
                build.packages.insert(name.into(), manifest.parent().unwrap().into()).is_none();
            if is_new && LIBRARIES.contains(&name) {
                let folder = Path::new(file).parent().unwrap().display();
                build
                    .flags
                    .extend([format!("--extern={name}={file}"), format!("-Ldependency={folder}")]);
            }
        }
        build
    }

    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.into());
        self
    }

    pub fn rustc(&self, source: &Path, edition: &str) -> Command {
        let mut rustc = Command::new("rustc");
        rustc.current_dir(ROOT).arg(source).args(["--edition", edition]).args(&self.flags);
        rustc
    }

    /// Builds a file of `tests/programs/src/bin`.
    pub fn program(&self, name: &str) -> PathBuf {
        let binary = scratch(&format!("{name}-{}", self.name));
        self.rustc(&Self::source(name), "2024").arg("-o").arg(&binary).succeeds();
        binary
    }

    pub fn source(name: &str) -> PathBuf {
        format!("tests/programs/src/bin/{name}.rs").into()
    }
}
