//! Building and running programs.

mod build;
pub mod cuda;
pub mod nsys;
pub mod perfetto;
pub mod roctx;
pub mod tool;
pub mod trace;

pub use build::Build;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, thread};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A path in a folder of the running test's own.
pub fn scratch(name: &str) -> PathBuf {
    let test = thread::current().name().unwrap().replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scratch").join(test);
    fs::create_dir_all(&folder).unwrap();
    _ = fs::remove_file(folder.join(name));
    folder.join(name)
}

/// A command with none of our variables from outside, and at most five minutes and 16 GB of
/// address space.
pub fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v 16000000; exec timeout -s KILL 300 \"$@\"", "sh"]);
    command.arg(program.as_ref());
    for name in [
        "NVTX_INJECTION64_PATH",
        "NVTX_DISABLE",
        "NVTX_RANGE_FILTER",
        "NVTX_RANGE_THROTTLE",
        "NVTX_RANGE_BLESS",
        "NVTX_RANGE_TRACE",
        "NVTX_RANGE_TRACE_LIMIT",
        "NVTX_RANGE_REPORT",
        "NVTX_RANGE_TRACE_KEEP",
        "NVTX_RANGE_LISTEN",
        "NVTX_RANGE_CPU",
        "NVTX_RANGE_GPU",
        "NVTX_RANGE_CUPTI",
        "ROCPROF_MARKER_API_TRACE",
        "ROCPROF_KERNEL_RENAME",
        "ROCPROFILER_ROCTX_TRACE",
        "ROCPROFSYS_SCRIPT_PATH",
        "ROCTRACER_DOMAIN",
    ] {
        command.env_remove(name);
    }
    command
}

pub struct Printed {
    pub out: String,
    pub err: String,
}

pub trait Run {
    /// Runs a command that has to end like this.
    fn ends(&mut self, success: bool) -> Printed;

    #[track_caller]
    fn succeeds(&mut self) -> Printed {
        self.ends(true)
    }
}

impl Run for Command {
    #[track_caller]
    fn ends(&mut self, success: bool) -> Printed {
        let Output { status, stdout, stderr } = self.output().unwrap();
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(status.success(), success, "{self:?}: {status}\n{out}\n{err}");
        Printed { out, err }
    }
}

pub fn contains(binary: &Path, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(binary).unwrap()).contains(text)
}

/// From the last line of the stress program.
pub fn peak_megabytes(printed: &str) -> u64 {
    printed.split_whitespace().nth_back(1).unwrap().parse::<u64>().unwrap() / 1024
}
