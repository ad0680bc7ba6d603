//! The stand-ins of `tests/cuda`, built on NVIDIA's headers. `CUDA_HEADERS` has a folder for each major version.

use super::{ROOT, Run, scratch};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const MAJORS: [u32; 2] = [12, 13];

/// A C compiler that finds the headers of this version.
pub fn compiler(major: u32) -> Command {
    let headers = env::var_os("CUDA_HEADERS").expect("scripts/test sets CUDA_HEADERS");
    let mut cc = Command::new("cc");
    cc.current_dir(ROOT).args(["-O2", "-Wall", "-Werror", "-Itests/cuda", "-isystem"]);
    cc.arg(Path::new(&headers).join(major.to_string()));
    cc
}

/// Builds both libraries in the test's folder, and gives the path of CUPTI's.
pub fn build(major: u32) -> PathBuf {
    let cuda = scratch("libcuda.so.1");
    let cupti = scratch(&format!("libcupti.so.{major}"));
    compiler(major)
        .args(["tests/cuda/cuda.c", "-Wl,-soname,libcuda.so.1"])
        .args(["-shared", "-fPIC", "-o"])
        .arg(&cuda)
        .succeeds();
    build_cupti(major, &cupti).succeeds();
    cupti
}

/// The command that builds CUPTI at `path`, once the driver has been built.
pub fn build_cupti(major: u32, path: &Path) -> Command {
    let mut cc = compiler(major);
    cc.arg("tests/cuda/cupti.c").arg(scratch("cupti").with_file_name("libcuda.so.1"));
    cc.args([&format!("-Wl,-soname,libcupti.so.{major}"), "-shared", "-fPIC", "-o"]).arg(path);
    cc
}
