//! The programs and libraries that are measured.

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const HERE: &str = env!("CARGO_MANIFEST_DIR");

pub struct Builds {
    /// Holds `live`, `inert`, `dlopen`, `debug`, `libraries`, `profilers`, `cpp` and `tool.so`, and whatever a run writes.
    pub folder: PathBuf,
    /// What rustc needs to build a file against the libraries, with ranges live and compiled out.
    pub live_flags: Vec<String>,
    pub inert_flags: Vec<String>,
}

/// Gives stdout, then stderr.
#[track_caller]
pub fn run(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}\n{out}{err}");
    (out, err)
}

impl Builds {
    pub fn new() -> Self {
        let folder = Path::new(HERE).join("target/work");
        fs::create_dir_all(&folder).unwrap();
        let (live_flags, headers) = cargo("release", "subjects", "live", &folder.join("live"));
        let (inert_flags, _) = cargo("release", "subjects", "", &folder.join("inert"));
        cargo("release", "subjects", "range-core/nvtx-dlopen", &folder.join("dlopen"));
        cargo("dev", "subjects", "range-core/nvtx-dlopen", &folder.join("debug"));
        cargo("release", "subjects", "libraries", &folder.join("libraries"));
        cargo("release", "profilers", "profilers", &folder.join("profilers"));
        for (compiler, arguments, output) in [
            ("cc", "-shared -fPIC ../tests/tool.c", "tool.so"),
            ("c++", "subjects.cpp -ldl", "cpp"),
        ] {
            let mut compiler = Command::new(compiler);
            compiler.current_dir(HERE).arg("-O3").args(arguments.split(' '));
            run(compiler.arg("-I").arg(&headers).arg("-o").arg(folder.join(output)));
        }
        Self { folder, live_flags, inert_flags }
    }
}

/// Builds a program to `binary`. Gives rustc's flags, and the folder of NVTX's headers.
fn cargo(profile: &str, program: &str, features: &str, binary: &Path) -> (Vec<String>, PathBuf) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(HERE).args([
        "build",
        "--profile",
        profile,
        "--bin",
        program,
        "--message-format=json",
    ]);
    let (messages, _) = run(cargo.args(["--no-default-features", "--features", features]));
    let (mut flags, mut headers) = (Vec::new(), PathBuf::new());
    for line in messages.lines() {
        let message: Value = serde_json::from_str(line).unwrap();
        let Some(file) = message["filenames"][0].as_str().map(Path::new) else { continue };
        match message["target"]["name"].as_str().unwrap_or_default() {
            name if name == program => _ = fs::copy(file, binary).unwrap(),
            name @ ("fastrace" | "nvtx" | "nvtx_sys" | "puffin" | "range_core" | "tracing") => {
                flags.push(format!("--extern={name}={}", file.display()));
                flags.push(format!("-Ldependency={}", file.parent().unwrap().display()));
                if name == "nvtx_sys" {
                    headers = Path::new(message["manifest_path"].as_str().unwrap())
                        .with_file_name("c/include");
                }
            }
            _ => {}
        }
    }
    (flags, headers)
}
