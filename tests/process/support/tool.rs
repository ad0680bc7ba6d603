//! The NVTX tool of `tests/tool.c`, and its log.

use super::{Build, Printed, ROOT, Run, scratch};
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Tool {
    pub library: PathBuf,
    pub log: PathBuf,
}

impl Tool {
    pub fn new() -> Self {
        let headers = Build::debug("nvtx").packages["nvtx_sys"].join("c/include");
        let library = scratch("tool.so");
        let mut cc = Command::new("cc");
        cc.current_dir(ROOT).args([
            "-shared",
            "-fPIC",
            "-O2",
            "-Wall",
            "-Werror",
            "tests/tool.c",
            "-o",
        ]);
        cc.arg(&library).arg("-I").arg(headers).succeeds();
        Self { library, log: scratch("tool.log") }
    }

    /// Runs `command` under the tool, and gives the calls it saw, which have to balance.
    #[track_caller]
    pub fn calls(&self, command: &mut Command) -> Vec<String> {
        self.calls_and_output(command).0
    }

    #[track_caller]
    pub fn calls_if_attached(&self, command: &mut Command) -> Vec<String> {
        fs::write(&self.log, "").unwrap();
        command.env("TOOL_LOG", &self.log).succeeds();
        balanced_calls(&self.log)
    }

    #[track_caller]
    pub fn calls_and_output(&self, command: &mut Command) -> (Vec<String>, Printed) {
        fs::write(&self.log, "").unwrap();
        let printed = command
            .env("NVTX_INJECTION64_PATH", &self.library)
            .env("TOOL_LOG", &self.log)
            .succeeds();
        (balanced_calls(&self.log), printed)
    }
}

/// The calls in a log, without their threads. They have to balance.
#[track_caller]
pub fn balanced_calls(log: &Path) -> Vec<String> {
    let log = fs::read_to_string(log).unwrap();
    let (mut depths, mut started) = (HashMap::<_, i64>::new(), HashSet::new());
    let mut calls = Vec::new();
    for line in log.lines() {
        let (thread, call) = line.split_once(' ').unwrap();
        let (process, thread) = thread.split_once('/').unwrap();
        assert!(!call.contains("STALE"), "a handle from before a fork: {line}");
        let words: Vec<_> = call.splitn(4, ' ').collect();
        let depth = depths.entry((thread, words[1])).or_default();
        match words[0] {
            "push" => *depth += 1,
            "pop" => *depth -= 1,
            "start" => assert!(started.insert((process, words[1], words[2]))),
            "end" => {
                assert!(started.remove(&(process, words[1], words[2])), "no start for {line}")
            }
            _ => {}
        }
        assert!(*depth >= 0, "no push for {line}");
        calls.push(call.to_owned());
    }
    assert!(depths.values().all(|&depth| depth == 0), "left open: {depths:?}");
    assert!(started.is_empty(), "never ended: {started:?}");
    calls
}

pub fn count(calls: &[String], prefix: &str) -> usize {
    calls.iter().filter(|call| call.starts_with(prefix)).count()
}
